/* Finds or starts a server and waits for its welcome. One that is silent, or held back by the
 * limits of the program that started it, is left where it is, and a successor is started in the
 * next place. */
#include "client/connect/retry.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "client/connect/launch.h"
#include "client/host/free_memory.h"

/* A server may start slowly on a loaded node, whatever the timeout for a running one is. */
#define START_NS (60 * SECOND)
/* The processes of a suspended job do not all resume at the same moment. */
#define STOPPED_NS (250 * MILLISECOND)
#define LOOK_NS (50 * MILLISECOND)

/* So many servers may end before they answer. After that, none is taken to be able to start. */
enum { MOST_ENDINGS = 4 };

static bool retry_is_late(struct connect_retry *retry)
{
    return stopwatch_tick(&retry->stopwatch, clock_now_ns()) >
           START_NS + settings_get()->timeout_ns;
}

static bool place_is_left(const struct connect_retry *retry)
{
    return retry->passed_over < SERVER_PLACES - 1;
}

/* A silent server has until the deadline of the whole start if a successor would not help: we have
 * just started it, so the node is overloaded, or all the other places hold unfit servers. */
static bool silence_is_over(struct connect_retry *retry, struct stopwatch *silence)
{
    bool is_last = retry->has_launched || !place_is_left(retry);
    if (stopwatch_tick(silence, clock_now_ns()) <= settings_get()->timeout_ns || is_last)
        return retry_is_late(retry);
    retry->found_unfit = true;
    return true;
}

/* The kernel's queue of connections is full in a crowd, and at a server that is long stopped. */
static int place_connect(struct connect_retry *retry, int fd)
{
    struct address address =
        address_of_server(retry->gpu->uuid, retry->place, settings_get()->scope);
    struct stopwatch silence = stopwatch_start();
    int error = 0;
    while ((error = socket_connect(fd, address)) == -EAGAIN && !silence_is_over(retry, &silence))
        clock_nap(LOOK_NS);
    return error;
}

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
    /* Once its output closes, some server has the address, and listens or is about to. */
    int error = -ECONNREFUSED;
    for (int grace = 20; grace > 0 && error == -ECONNREFUSED;) {
        bool closed = launch_await(server);
        error = retry_is_late(retry) ? -EAGAIN : place_connect(retry, fd);
        if (error && closed) {
            grace--;
            clock_nap(2 * MILLISECOND);
        }
    }
    close(server.output);
    return error;
}

/* It runs in the cgroup of the job that starts it. */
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
    int error = retry->passed_over ? place_connect(retry, fd) : places_search(retry, fd);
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

/* By a signal. One that is frozen, or hidden in another namespace, is told by its silence alone. */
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
        int error = message_receive(socket->fd, welcome, sizeof *welcome, fds, LOOK_NS);
        if (error != -ETIMEDOUT)
            return error;
        bool over = silence_is_over(retry, &silence);
        bool stopped = (over || silence.waited_ns > STOPPED_NS) && peer_is_stopped(socket->fd);
        retry->found_unfit |= stopped;
        if (over || stopped)
            return -ETIMEDOUT;
    }
    return -EBADF;
}

enum reason retry_greet(struct connect_retry *retry, const struct kept_fd *socket,
                        const struct message *greeting, struct welcome *welcome,
                        int fds[MESSAGE_MAX_FDS])
{
    int error = message_send(socket->fd, greeting, sizeof *greeting, NULL, 0);
    /* A server that is full answers without listening. */
    error = error == -EPIPE ? 0 : error;
    welcome->reason = REASON_STARTING;
    while (!error && welcome->reason == REASON_STARTING)
        error = retry_is_late(retry) ? -ETIMEDOUT : welcome_await(retry, socket, welcome, fds);
    if (error)
        return error == -ETIMEDOUT ? REASON_TIMEOUT : REASON_SERVER_DIED;
    if (welcome->reason == REASON_NONE)
        return REASON_NONE;
    enum reason refusal = (enum reason)clamp64(welcome->reason, REASON_NO_DEVICE, REASON_COUNT - 1);
    /* Under a low limit, a driver that cannot load looks like a GPU that is missing or broken. */
    bool is_short = refusal == REASON_NO_DEVICE || refusal == REASON_DEVICE_ERROR ||
                    refusal == REASON_NO_MEMORY;
    retry->found_unfit = is_short && limits_are_exceeded(&welcome->limits);
    return refusal;
}

bool retry_is_worthwhile(struct connect_retry *retry, enum reason reason)
{
    bool moves = retry->found_unfit && settings_get()->autostart && place_is_left(retry);
    retry->has_launched = retry->found_unfit = false;
    if (moves) {
        log_write(LOG_INFO, "%s: its server is passed over: %s", retry->gpu->uuid,
                  reason_texts[reason].meaning);
        retry->place = (retry->place + 1) % SERVER_PLACES;
        retry->passed_over++;
    }
    /* A server may be ending just as we arrive. */
    bool repeats = reason == REASON_SERVER_DIED && ++retry->endings < MOST_ENDINGS;
    return (moves || repeats) && !retry_is_late(retry);
}
