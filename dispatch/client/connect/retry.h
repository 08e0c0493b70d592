/* One thread's tries to connect to a GPU's server and get its welcome. All the tries share one
 * deadline, so even a server that never finishes starting is not waited for without end. */
#pragma once

#include "base/clock.h"
#include "client/host/kept_fd.h"
#include "protocol/message.h"

/* The host memory that a server takes with CUDA and its libraries, once it has run every kind of
 * routine. */
#define SERVER_HOST_BYTES GIB

/* The caller sets `environment` and `start`, and zeroes the rest. */
struct connect_retry {
    char *const *environment; /* for a server that has to be started */
    /* Whether to start a server: as BLASMUX_AUTOSTART says, likewise but with --early, or never.
     * The last two are for `blasmux run`. */
    enum { START_AS_SET, START_EARLY, START_NEVER } start;
    const struct gpu *gpu;
    int place;                  /* which of the GPU's SERVER_PLACES addresses is being tried */
    int skipped_servers;        /* unfit ones; once it is above 0, only `place` is tried */
    int early_exits;            /* servers that ended before they answered */
    bool has_launched;          /* this try has started a server */
    bool server_is_unfit;       /* in this try: it is silent, stopped or short of a limit */
    struct stopwatch stopwatch; /* since the first try */
};

/* Connects the socket to this GPU's server, which it starts if need be. */
enum reason retry_connect(struct connect_retry *retry, int fd, const struct gpu *gpu);

/* Sends the greeting, and waits for the answer. With REASON_NONE, the welcome and its descriptors
 * are filled in. */
enum reason retry_greet(struct connect_retry *retry, const struct kept_fd *socket,
                        const struct message *greeting, struct welcome *welcome,
                        int fds[MESSAGE_MAX_FDS]);

/* Returns whether to try again after a try that ended with `reason`. After an unfit server, it
 * moves on to the next place. */
bool retry_is_worthwhile(struct connect_retry *retry, enum reason reason);
