/* The state of a server. Two threads share it under one lock:
 *   the listener (listener.c)  owns the sockets, and does the slow work of pinning and unpinning;
 *   the engine   (engine.c)    moves calls through the device, and mostly holds the lock.
 * The engine hands LAPACK's blocking calls to the threads of solver.c. */
#pragma once

#include <pthread.h>

#include "protocol/message.h"
#include "protocol/wire.h"
#include "server/check.h"
#include "server/memory.h"

enum { MAX_CLIENTS = MAX_GRANTS };

enum phase {
    PHASE_IDLE,
    PHASE_SIZING, /* its workspace is being measured */
    PHASE_QUEUED, /* it waits for device memory */
    PHASE_RUNNING,
    PHASE_DRAINING /* the call is over, but the device still works on its steps */
};

/* One of a call's three queues. */
struct progress {
    uint32_t issued, done;
    uint64_t finished; /* steps past `done` that finished early, by index modulo RING_STEPS */
    bool has_next;
    struct work next;
};

/* A call's part in a solve that equal calls share. See sharing.h. */
struct solve_sharing {
    enum { SHARING_NONE, SHARING_SOLVES, SHARING_COMPARES, SHARING_FOLLOWS } role;
    struct shared_solve *solve;
    int64_t saved_inputs_bytes; /* room for a copy of its inputs, after the workspace */
    uint64_t last_mismatch;     /* the number of the last solve whose inputs were not its own */
    int mismatches;
};

/* One channel. A process has one for each of its threads that call at the same time. */
struct client {
    int32_t pid;
    char program[PROGRAM_NAME_BYTES];
    struct channel *channel;
    struct region regions[MAX_REGIONS];
    /* Set by either thread, for good. The listener removes the client once it is also idle. */
    bool gone;

    enum phase phase;
    uint32_t call;
    struct request request;
    struct call solve;       /* as the request describes it */
    int64_t workspace_bytes; /* in the grant, past the client's reach */
    /* Its last LAPACK call that was measured. Programs repeat their shapes. */
    struct {
        struct wire_run solve;
        int64_t request_bytes, workspace_bytes;
    } measured;
    struct device_block grant;
    struct solve_sharing sharing;
    struct progress queues[QUEUE_COUNT];
    int stream;
    int steps_in_flight; /* steps on the device */
    bool must_notify;
    int64_t served_ns;    /* device time it has had; the least served goes first */
    int64_t remaining_ns; /* of this call, by its own estimate */
    int64_t called_ns;
    uint32_t pulse;
    int64_t silent_ns;
    struct totals totals;
};

static inline struct workspace client_workspace(const struct client *client)
{
    return (struct workspace){client->grant.base + round_up(client->request.bytes, 256),
                              client->workspace_bytes};
}

struct server {
    pthread_mutex_t lock;
    _Atomic int lock_wanted;
    int listener_wakeup; /* an eventfd */
    const struct settings *settings;
    struct gpu gpu;
    struct status_page *status_page;
    int status_page_fd;

    /* `blasmux run` has started it ahead of the program, and no client has come yet. */
    bool is_early;
    atomic_bool wants_solver; /* loaded now, and not at the first LAPACK call */

    enum reason state; /* REASON_STARTING, then REASON_NONE or why the device cannot be used */
    struct client *clients[MAX_CLIENTS];
    int client_count;
    int active;
    int64_t started_ns, busy_ns; /* the latter: when it last had anything to do */
    int64_t pinned_bytes, region_bytes;
    /* These hold LAPACK steps back: see solver_choice.c. The first two are the listener's. */
    bool unpinning, wants_to_unpin, alone_step_waits;
    struct totals totals;
    int64_t shared_solves; /* calls that took an equal one's result */
};

extern struct server server;

/* For the listener. The engine lets it in after its current pass. */
void server_lock(void);
void server_unlock(void);

void server_wake_listener(void);

/* Ends the process at once. Clients read the reason from the status page, and finish on the CPU. */
_Noreturn void server_abandon(enum reason reason);
