/* What a client and a server share: the channel, the status page and the steps. Every word has one
 * writer. The server copies what a client wrote before it checks or uses it.
 *
 * A call on a channel goes like this. The client zeroes `posted`, fills in `request` and makes
 * `call` odd. It may post steps at once. The server zeroes `done`, sets `answer` and works through
 * the three queues. The client makes `call` even when it has all it wants, or gives up.
 *
 * Steps of a call that was given up may still be on the device, and write to staging. So the client
 * leaves staging alone until the server has set `ended` to that even number. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "base/sizes.h"
#include "protocol/reason.h"
#include "routines/operands.h"

/* Part of the server's address, so that two versions never meet. */
enum { WIRE_VERSION = 9 };

enum queue { QUEUE_UPLOAD, QUEUE_RUN, QUEUE_DOWNLOAD, QUEUE_COUNT };

enum {
    RING_STEPS = 64, /* of one queue, posted and not yet done */
    MAX_REGIONS = 256,
    REGION_STAGING = 0,
    SOLVERS = 8, /* LAPACK calls that a server runs at once */
    STEP_MAX_EDGE = 16384,
    SOLVER_MAX_ELEMENTS =
        1 << 30, /* of one operand, which keeps the library's indexes in 32 bits */
};

/* A running step cannot be interrupted, so no step may be long. */
#define STEP_MAX_BYTES (16 * MIB)
#define STEP_MAX_FLOPS 0x1p37
#define STEP_MAX_PITCH INT64_C(0x7fffffff)

/* An upload or download of `height` rows of `width` bytes. A width of 0 does nothing. */
struct wire_copy {
    int64_t region;
    int64_t host_offset, host_pitch;
    int64_t device_offset, device_pitch;
    int64_t width, height;
};

/* One run of a kernel. Offsets count bytes from the start of the grant. */
struct wire_run {
    uint8_t op, type;
    char flags[FLAG_COUNT];
    int32_t m, n, k, first;
    int32_t to_staging; /* C lies in staging, not in the grant */
    double low, high;
    struct scalar alpha, beta;
    int64_t offset[OPERAND_COUNT];
    int32_t ld[OPERAND_COUNT];
};

/* Returns the call as a wire_run, without `offset`, `ld` and `to_staging`. */
static inline struct wire_run wire_run_describe(const struct call *call)
{
    struct wire_run run = {(uint8_t)call->op,     (uint8_t)call->type,
                           .m = (int32_t)call->m, .n = (int32_t)call->n,
                           .k = (int32_t)call->k, .first = (int32_t)call->first,
                           .low = call->low,      .high = call->high,
                           .alpha = call->alpha,  .beta = call->beta};
    memcpy(run.flags, call->flags, sizeof run.flags);
    return run;
}

struct step {
    uint32_t after[QUEUE_COUNT]; /* how many steps of each queue must be done first */
    /* Runs keep their order within a chain. If this is not 0, a run begins a new one. */
    uint32_t begins_chain;
    union {
        struct wire_copy copy;
        struct wire_run run;
    };
};

enum request_flag {
    REQUEST_EXPRESS = 1, /* short: all steps go to one stream of high priority */
    REQUEST_TF32 = 2,
    REQUEST_TIMED = 4,  /* fill in `spans` */
    REQUEST_SOLVE = 8,  /* its run is the channel's `solve`, whose workspace the server adds */
    REQUEST_ALONE = 16, /* no other LAPACK call is to run beside it */
};

struct request {
    int64_t bytes;     /* of device memory */
    int64_t device_ns; /* the client's estimate of its device time, for backlog_ns */
    int64_t flags;
    uint64_t tag;         /* of a LAPACK call; the server only copies it to `solving` */
    uint64_t fingerprint; /* the same for LAPACK calls with equal inputs, and seldom for others */
};

/* When and on which stream a step ran, for REQUEST_TIMED. */
struct span {
    int64_t start_ns, end_ns, stream;
};

#define CACHE_LINE _Alignas(64)

/* Staging follows at CHANNEL_BYTES. */
struct channel {
    /* Written by the client. */
    CACHE_LINE _Atomic uint32_t call; /* odd during a call, even between calls */
    /* How many steps each queue has been given. A release store, which publishes those steps and
     * their bytes in staging. */
    _Atomic uint32_t posted[QUEUE_COUNT];
    struct request request;
    struct wire_run solve; /* with REQUEST_SOLVE: the run, without its offsets */
    CACHE_LINE _Atomic uint32_t
        sleeping;                      /* the client waits on `event_count` and needs a wake-up */
    _Atomic uint32_t client_heartbeat; /* changes while the client works */

    /* Written by the server. */
    CACHE_LINE _Atomic uint64_t answer; /* see answer_make */
    /* How many steps of each queue are done. A release store, which publishes their downloaded
     * bytes and their spans. */
    _Atomic uint32_t done[QUEUE_COUNT];
    /* An event count and futex: it goes up when the server has written something for the client. */
    _Atomic uint32_t event_count;
    /* The even `call` that the server has acknowledged. A release store, after all the device's
     * writes for earlier calls. */
    _Atomic uint32_t ended;
    /* A LAPACK call's count, such as a rank or a number of eigenvalues, once its step is done. */
    _Atomic int64_t count;

    CACHE_LINE struct step steps[QUEUE_COUNT][RING_STEPS];
    struct span spans[QUEUE_COUNT][RING_STEPS];
};

#define CHANNEL_BYTES (64 * KIB)
#define STAGING_MIN_BYTES (2 * MIB)
#define STAGING_BYTES (16 * MIB)
#define WIDE_STAGING_BYTES (64 * MIB) /* for a few clients that have many threads */

/* The answer has the call's number in its upper half, and a reason in its lower. REASON_NONE grants
 * the call. REASON_BUSY says that the call is queued: for memory or, once granted, for a solver.
 * Any other reason ends the call. */
static inline uint64_t answer_make(uint32_t call, enum reason reason)
{
    return (uint64_t)call << 32 | reason;
}

/* What the server measured when it started. */
struct rates {
    double upload, download, duplex; /* bytes per ns; duplex is each way, both at once */
    double flops[TYPE_COUNT];        /* per ns */
    double latency_ns;               /* of the smallest call */
};

/* One for each server. Clients can only read it. */
struct status_page {
    struct rates rates;
    int64_t memory_limit_bytes; /* of device memory, for all calls together */
    /* A futex that reads 1 while the server sleeps. Clients cannot clear it, so a client that needs
     * the server repeats its wake-up until this reads 0. */
    CACHE_LINE _Atomic uint32_t asleep;
    _Atomic uint32_t closed;    /* a reason, once no further call will be granted */
    _Atomic uint32_t processes; /* that have a channel */
    /* The tag of the call on each solver, or 0. A crash leaves them set. */
    CACHE_LINE _Atomic uint64_t solving[SOLVERS];
    CACHE_LINE _Atomic uint32_t active; /* calls granted or queued */
    _Atomic uint32_t crowd;             /* channels that made a call lately */
    _Atomic int64_t backlog_ns;         /* estimated device time left in the active calls */
    _Atomic int64_t memory_offer_bytes; /* the most device memory that a new call should ask for */
    CACHE_LINE _Atomic uint64_t heartbeat; /* goes up while the engine runs */
};

_Static_assert(sizeof(struct step) == 192, "the wire format has changed");
_Static_assert(sizeof(struct channel) == 41856, "the wire format has changed");
_Static_assert(sizeof(struct status_page) == 384, "the wire format has changed");
