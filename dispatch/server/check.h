/* Validation of untrusted input. Everything that a client sends or writes passes through here, as a
 * private copy, before it is used. */
#pragma once

#include "protocol/message.h"
#include "protocol/wire.h"
#include "server/device/device.h"

/* Pinned host memory. An absent region has no bytes. */
struct region {
    char *host;
    char *device; /* the same memory, as kernels reach it */
    int64_t bytes;
    bool scratch; /* downloads may go to it, as to staging */
};

/* All that one call may touch. */
struct bounds {
    char *grant;
    int64_t grant_bytes;
    const struct region *regions; /* MAX_REGIONS of them */
    bool solves; /* The call was admitted with a workspace, and may have LAPACK steps. */
};

/* A step with its offsets turned into addresses. */
struct work {
    uint32_t after[QUEUE_COUNT];
    bool begins_chain;
    bool to_staging; /* the run writes C across the link itself */
    struct transfer transfer;
    struct call call;
};

/* Each check returns NULL, or a text that says what is wrong. */

/* Also terminates message->program with a zero byte. */
const char *check_message(struct message *message, bool attached, bool has_fd);
const char *check_request(const struct request *request);
/* Checks the LAPACK call that a request announces, and fills `call` with placeholder addresses, for
 * measuring its workspace. */
const char *check_solve(const struct wire_run *run, int64_t grant_bytes, struct call *call);
const char *check_step(const struct step *step, enum queue queue, const struct bounds *bounds,
                       struct work *work);
const char *check_pivots(const int32_t *pivots, int64_t count, int64_t order);
