/* This side of one channel. One thread holds a connection at a time. */
#pragma once

#include "base/clock.h"
#include "client/host/kept_fd.h"
#include "protocol/gpu.h"
#include "protocol/wire.h"

#include <pthread.h>

enum sharing { SHARING_UNTRIED, SHARING_DONE, SHARING_REFUSED };

struct connection {
    struct kept_fd socket; /* changes under connections_lock */
    struct channel *channel;
    char *staging;
    int64_t staging_bytes;
    struct status_page *status_page; /* read-only */
    int gpu;                         /* in gpus_known() */
    int distance;                    /* from the thread that it was opened for */
    uint32_t call;
    bool abandoned; /* the last call was given up, so the device may still write to staging */
    _Atomic char regions[MAX_REGIONS]; /* enum sharing */
};

/* Guards every connection's socket against fork and against blasmux_free. Never held for long. */
extern pthread_mutex_t connections_lock;

/* Connects to the best GPU's server, starting it if need be. May take seconds. */
enum reason connection_open(struct connection *connection, const cpu_set_t *binding,
                            char *const *environment);

/* The same for one GPU, which is not claimed: others may take it for free. */
enum reason connection_open_on(struct connection *connection, int gpu, char *const *environment);

void connection_close(struct connection *connection);

/* Whether so many clients call that the link is busy whatever this one does. */
static inline bool connection_is_crowded(const struct connection *connection)
{
    return connection->status_page->crowd >= 8;
}

/* Wakes the server if it sleeps, and shows it that we are alive. */
void connection_wake_server(struct connection *connection);

/* A wait for the server. Zero it whenever something has moved. */
struct wait_state {
    int64_t since_ns, spin_ns, checked_ns;
    uint64_t heartbeat;
    struct stopwatch silence;
};

/* Returns a fault if the server is dead or silent. Never waits. */
enum reason connection_watch(struct connection *connection, struct wait_state *wait);

/* Waits a little for `news` to change; not long if `briefly`. Returns a fault if the server is
 * dead or silent. */
enum reason connection_wait(struct connection *connection, struct wait_state *wait, uint32_t news,
                            bool briefly);
