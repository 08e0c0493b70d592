/* Finds or starts a server, and waits for its welcome. A server is unfit if it is silent or
 * stopped, or fails under resource limits lower than ours. An unfit server is left running, and a
 * successor is started at the next place (see SERVER_PLACES). */
#include "client/connect/retry.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "client/connect/launch.h"
#include "client/host/free_memory.h"

/* A server may start slowly on a loaded node, whatever the timeout for a running one is. */
#define START_TIMEOUT_NS (60 * SECOND)
/* How long a server may be stopped by a signal before it is unfit. The processes of a suspended job
 * do not all resume at the same moment. */
#define STOPPED_GRACE_NS (250 * MILLISECOND)
#define POLL_NS (50 * MILLISECOND)

/* After this many servers have ended without answering, we conclude that none can start. */
enum { MOST_EARLY_EXITS = 4 };

static bool deadline_has_passed(struct connect_retry *retry)
{
    return stopwatch_tick(&retry->stopwatch, clock_now_ns()) >
           START_TIMEOUT_NS + settings_get()->timeout_ns;
}

static bool next_place_exists(const struct connect_retry *retry)
{
    return retry->skipped_servers < SERVER_PLACES - 1;
}

/* A silent server is unfit after BLASMUX_TIMEOUT. But it has until the overall deadline if a
 * successor would not help: we have just started it, so the node is overloaded, or all the other
 * places hold unfit servers. */
static bool silence_has_timed_out(struct connect_retry *retry, struct stopwatch *silence)
{
    bool is_last = retry->has_launched || !next_place_exists(retry);
    if (stopwatch_tick(silence, clock_now_ns()) <= settings_get()->timeout_ns || is_last)
        return deadline_has_passed(retry);
    retry->server_is_unfit = true;
    return true;
}

/* Connects to the server at retry->place, and returns 0 or -errno. It waits on -EAGAIN, a full
 * listen backlog, which many clients at once or a long-stopped server can cause. */
static int place_connect(struct connect_retry *retry, int fd)
{
    struct address address =
        address_of_server(retry->gpu->uuid, retry->place, settings_get()->scope);
    struct stopwatch silence = stopwatch_start();
    int error = 0;
    while ((error = socket_connect(fd, address)) == -EAGAIN &&
           !silence_has_timed_out(retry, &silence))
        clock_nap(POLL_NS);
    return error;
}

/* Connects to the highest place that has a server. If none has, leaves retry->place at 0. */
static int places_search(struct connect_retry *retry, int fd)
{
    int error = -ECONNREFUSED;
    for (int place = SERVER_PLACES - 1; place >= 0 && error == -ECONNREFUSED; place--) {
        retry->place = place;
        error = place_connect(retry, fd);
    }
    return error;
}

static int server_start(struct connect_retry *retry, int fd)
{
    const char place[] = {(char)('0' + retry->place), '\0'};
    const char *last = retry->gpu->index == GPU_HIDDEN ? "--hidden"
                       : retry->start == START_EARLY   ? "--early"
                                                       : NULL;
    struct launched server = launch((const char *[]){"--detach", place, "--gpu", retry->gpu->uuid,
                                                     "--scope", settings_get()->scope, last, NULL},
                                    retry->environment);
    if (server.output < 0)
        return server.output;
    retry->has_launched = true;
    /* Once the new process closes its output, it or a rival has bound the address, and listens or
     * is about to. `grace` counts the tries that are left from then on. */
    int error = -ECONNREFUSED;
    for (int grace = 20; grace > 0 && error == -ECONNREFUSED;) {
        bool closed = launch_await(server);
        error = deadline_has_passed(retry) ? -EAGAIN : place_connect(retry, fd);
        if (error && closed) {
            grace--;
            clock_nap(2 * MILLISECOND);
        }
    }
    close(server.output);
    return error;
}

/* Whether there is host memory for a server, which runs in the cgroup of the job that starts it. */
static bool server_fits(const struct gpu *gpu)
{
    int64_t free_bytes = free_memory_bytes("");
    if (free_bytes < SERVER_HOST_BYTES)
        log_write(LOG_INFO, "no server is started for %s: only %d MiB of host memory are free",
                  gpu->uuid, (int)(free_bytes / MIB));
    return free_bytes >= SERVER_HOST_BYTES;
}

enum reason retry_connect(struct connect_retry *retry, int fd, const struct gpu *gpu)
{
    if (!retry->gpu) {
        retry->gpu = gpu;
        retry->stopwatch = stopwatch_start();
    }
    int error = retry->skipped_servers ? place_connect(retry, fd) : places_search(retry, fd);
    if (error == -ECONNREFUSED && settings_get()->autostart && retry->start != START_NEVER) {
        if (!server_fits(gpu))
            return REASON_NO_MEMORY;
        error = server_start(retry, fd);
        if (error == -ECONNREFUSED)
            return REASON_SERVER_DIED;
    }
    if (error == -EAGAIN)
        return REASON_TIMEOUT;
    if (error && retry->start == START_AS_SET)
        log_write(error == -EACCES ? LOG_WARN : LOG_INFO, "no server for %s: %s", gpu->uuid,
                  error == -EACCES ? "its address is held by a user who is not known to be this one"
                                   : strerror(-error));
    return error ? REASON_NO_SERVER : REASON_NONE;
}

/* Whether a signal has stopped the server. One that is frozen by its cgroup, or is in another PID
 * namespace, shows only by its silence. */
static bool peer_is_stopped(int fd)
{
    struct ucred peer = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    char path[32];
    char text[64];
    snprintf(path, sizeof path, "/proc/%d/stat", peer.pid);
    const char *name_end = file_read(path, text, sizeof text) ? NULL : strrchr(text, ')');
    return name_end && strncmp(name_end, ") T", strlen(") T")) == 0;
}

static int welcome_await(struct connect_retry *retry, const struct kept_fd *socket,
                         struct welcome *welcome, int fds[MESSAGE_MAX_FDS])
{
    struct stopwatch silence = stopwatch_start();
    while (kept_fd_is_ours(socket)) {
        int error = message_receive(socket->fd, welcome, sizeof *welcome, fds, POLL_NS);
        if (error != -ETIMEDOUT)
            return error;
        bool timed_out = silence_has_timed_out(retry, &silence);
        bool stopped =
            (timed_out || silence.waited_ns > STOPPED_GRACE_NS) && peer_is_stopped(socket->fd);
        retry->server_is_unfit |= stopped;
        if (timed_out || stopped)
            return -ETIMEDOUT;
    }
    return -EBADF;
}

enum reason retry_greet(struct connect_retry *retry, const struct kept_fd *socket,
                        const struct message *greeting, struct welcome *welcome,
                        int fds[MESSAGE_MAX_FDS])
{
    int error = message_send(socket->fd, greeting, sizeof *greeting, NULL, 0);
    /* A full server sends its refusal and closes the socket without reading the greeting. */
    error = error == -EPIPE ? 0 : error;
    welcome->reason = REASON_STARTING;
    while (!error && welcome->reason == REASON_STARTING)
        error =
            deadline_has_passed(retry) ? -ETIMEDOUT : welcome_await(retry, socket, welcome, fds);
    if (error)
        return error == -ETIMEDOUT ? REASON_TIMEOUT : REASON_SERVER_DIED;
    if (welcome->reason == REASON_NONE)
        return REASON_NONE;
    enum reason refusal = reason_from_server(welcome->reason);
    /* Under a low resource limit the driver cannot load, which looks like a missing or broken
     * GPU. */
    bool is_short = refusal == REASON_NO_DEVICE || refusal == REASON_DEVICE_ERROR ||
                    refusal == REASON_NO_MEMORY;
    retry->server_is_unfit = is_short && limits_are_below_ours(&welcome->limits);
    return refusal;
}

bool retry_is_worthwhile(struct connect_retry *retry, enum reason reason)
{
    bool moves = retry->server_is_unfit && settings_get()->autostart && next_place_exists(retry);
    retry->has_launched = retry->server_is_unfit = false;
    if (moves) {
        log_write(LOG_INFO, "%s: its server is passed over: %s", retry->gpu->uuid,
                  reason_rows[reason].meaning);
        retry->place = (retry->place + 1) % SERVER_PLACES;
        retry->skipped_servers++;
    }
    /* A server may be ending just as we arrive. */
    bool repeats = reason == REASON_SERVER_DIED && ++retry->early_exits < MOST_EARLY_EXITS;
    return (moves || repeats) && !deadline_has_passed(retry);
}
