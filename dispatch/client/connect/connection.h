/* The client's end of one channel. One thread holds a connection at a time. */
#pragma once

#include "base/clock.h"
#include "client/host/kept_fd.h"
#include "protocol/gpu.h"
#include "protocol/wire.h"

#include <pthread.h>

/* Whether the server has been sent a region (region.h), and what it answered. */
enum region_state { REGION_UNSENT, REGION_ACCEPTED, REGION_REFUSED };

struct connection {
    struct kept_fd socket;   /* changes under connections_lock */
    struct channel *channel; /* mapped, with the staging after it */
    char *staging;
    int64_t staging_bytes;
    struct status_page *status_page; /* read-only */
    int gpu;                         /* an index in gpus_known()->gpus */
    int distance;                    /* gpu_distance from the thread that opened it */
    uint32_t call;                   /* the last value written to channel->call */
    bool abandoned; /* the last call was given up, so the device may still write to staging */
    _Atomic char regions[MAX_REGIONS]; /* an enum region_state for each region */
};

/* Held while a connection's socket is made or closed, across fork, and while blasmux_free sends on
 * the sockets. Never held for long. */
extern pthread_mutex_t connections_lock;

/* Claims one of the GPUs nearest to `binding`, and connects to its server, which it starts with
 * `environment` if need be. May take seconds. */
enum reason connection_open(struct connection *connection, const cpu_set_t *binding,
                            char *const *environment);

/* Like connection_open, for a given GPU. It takes no claim, so other processes may still choose
 * that GPU as an unused one. */
enum reason connection_open_on(struct connection *connection, int gpu, char *const *environment);

void connection_close(struct connection *connection);

/* Whether so many clients are calling that the link stays busy whatever this client does. */
static inline bool connection_is_crowded(const struct connection *connection)
{
    return connection->status_page->crowd >= 8;
}

/* Wakes the server if it sleeps, and advances the client's heartbeat in the channel. */
void connection_wake_server(struct connection *connection);

/* The state of one wait for the server. Zero it whenever the call has made progress. */
struct wait_state {
    /* When the wait began, how long to spin, and when the server was last checked. */
    int64_t since_ns, spin_ns, checked_ns;
    uint64_t heartbeat;       /* the server's, as last seen */
    struct stopwatch silence; /* since that heartbeat changed */
};

/* Returns a fault if the server is dead or silent. Never waits. */
enum reason connection_watch(struct connection *connection, struct wait_state *wait);

/* Waits a little, at most 5 ms, for the channel's event count to change from `event_count`, which
 * the caller has read from it. With `briefly` it sleeps for less. Returns a fault if the server is
 * dead or silent. */
enum reason connection_wait(struct connection *connection, struct wait_state *wait,
                            uint32_t event_count, bool briefly);
