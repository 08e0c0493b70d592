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

/* The server's progress through one of a call's three queues of steps. */
struct progress {
    /* How many steps have been launched, and how many from the first on have all finished. */
    uint32_t issued, done;
    /* Bit i % RING_STEPS is set if step i, past `done`, has finished out of order. */
    uint64_t finished;
    /* Whether `next` holds step number `issued`, fetched and checked. */
    bool has_next;
    struct work next;
};

/* A call's part in a solve that equal calls share. See sharing.h. */
struct solve_sharing {
    /* The call computes `solve`, is being compared with it, or is equal and awaits its outputs. */
    enum { SHARING_NONE, SHARING_SOLVES, SHARING_COMPARES, SHARING_FOLLOWS } role;
    struct shared_solve *solve;
    /* Device memory after the workspace for a copy of the call's inputs, or 0. */
    int64_t saved_inputs_bytes;
    uint64_t last_mismatch; /* `number` of the last shared solve whose inputs proved to differ. */
    int mismatches;
};

/* One channel. A process has one for each of its threads that call at the same time. */
struct client {
    int32_t pid;
    char program[PROGRAM_NAME_BYTES];
    struct channel *channel;
    struct region regions[MAX_REGIONS];
    /* The connection is closed, or is to be. Either thread sets this, and none clears it. The
     * listener frees the client once its phase is also PHASE_IDLE. */
    bool gone;

    enum phase phase;
    /* The value of channel->call that the server last saw. It is odd during a call. */
    uint32_t call;
    struct request request;
    /* The LAPACK call that the request announces, used to measure the workspace. */
    struct call solve;
    /* The driver's workspace. It lies in the grant after request.bytes, where no step can reach. */
    int64_t workspace_bytes;
    /* One-entry cache of the last measured workspace size, since programs repeat their shapes. */
    struct {
        struct wire_run solve;
        int64_t request_bytes, workspace_bytes;
    } measured;
    struct device_block grant;
    struct solve_sharing sharing;
    struct progress queues[QUEUE_COUNT];
    /* The stream of the call's latest run, or of all its steps if it is express. */
    int stream;
    int steps_in_flight; /* launched and not yet finished */
    /* The server has updated the channel, and calls_notify has yet to tell the client. */
    bool must_notify;
    /* Estimated device time that the client has had. The scheduler serves the least first. */
    int64_t served_ns;
    int64_t remaining_ns; /* device time left in this call, by the client's estimate */
    /* When the current call began or, while the client is idle, when its last call ended. */
    int64_t called_ns;
    /* channel->client_heartbeat as last read, and for how long it has not changed. */
    uint32_t heartbeat;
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
    /* How many threads wait in server_lock. The engine yields the lock while this is not 0. */
    _Atomic int lock_wanted;
    int listener_wakeup; /* an eventfd */
    const struct settings *settings;
    struct gpu gpu;
    struct status_page *status_page;
    int status_page_fd;

    /* `blasmux run` started this server ahead of the program, and no client has attached yet. */
    bool is_early;
    /* Asks the engine to load cuSOLVER at once, and not at the first LAPACK call. */
    atomic_bool wants_solver;

    enum reason state; /* REASON_STARTING, then REASON_NONE or why the device cannot be used */
    struct client *clients[MAX_CLIENTS];
    int client_count;
    /* Clients whose phase is not PHASE_IDLE. */
    int active;
    /* When the server started, and when it last ended a call or attached a client. */
    int64_t started_ns, busy_ns;
    /* Pinned host memory: the channels' staging, and the regions that clients have shared. */
    int64_t pinned_bytes, region_bytes;
    /* These flags delay LAPACK steps (see solver_choice.c). The listener sets `unpinning` while it
     * unpins, and `wants_to_unpin` once it has waited too long to. The engine sets
     * `alone_step_waits` while a step with REQUEST_ALONE waits for a solver. */
    bool unpinning, wants_to_unpin, alone_step_waits;
    struct totals totals;
    int64_t shared_solves; /* calls that copied the outputs of an equal call */
};

extern struct server server;

/* Locks the server from any thread but the engine, which gives way after its current pass. */
void server_lock(void);
void server_unlock(void);

void server_wake_listener(void);

/* Ends the process at once. Clients read the reason from the status page, and finish on the CPU. */
_Noreturn void server_abandon(enum reason reason);
