/* One thread's tries to be let in by a GPU's server. Together they have one deadline, so that not
 * even a server that never finishes starting is waited for without end. */
#pragma once

#include "base/clock.h"
#include "client/host/kept_fd.h"
#include "protocol/message.h"

/* What a server takes with CUDA and its libraries, once it has run every kind of routine. */
#define SERVER_HOST_BYTES GIB

/* Before the first try, all but the first two fields is zero. */
struct connect_retry {
    char *const *environment;                              /* for a server that has to be started */
    enum { START_AS_SET, START_EARLY, START_NEVER } start; /* the last two for `blasmux run` */
    const struct gpu *gpu;
    int place;
    int passed_over;   /* servers that were of no use; after one, `place` is its successor's */
    int endings;       /* servers that ended before they answered */
    bool has_launched; /* in this try */
    bool found_unfit;  /* in this try: another server would do better */
    struct stopwatch stopwatch;
};

/* Connects the socket to this GPU's server, which it starts if need be. */
enum reason retry_connect(struct connect_retry *retry, int fd, const struct gpu *gpu);

/* Sends the greeting, and waits for the answer. With REASON_NONE, the welcome and its descriptors
 * are filled in. */
enum reason retry_greet(struct connect_retry *retry, const struct kept_fd *socket,
                        const struct message *greeting, struct welcome *welcome,
                        int fds[MESSAGE_MAX_FDS]);

/* Whether a try that ended like this is worth another. */
bool retry_is_worthwhile(struct connect_retry *retry, enum reason reason);
