/* Accepts connections, answers their messages, and decides when the server ends. Nothing here waits
 * for a client: every socket is non-blocking, and one that will not take an answer is closed. */
#include "server/listener.h"

#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/channels.h"
#include "server/regions.h"
#include "server/status.h"
#include "server/streams.h"
#include "server/topology/topology.h"

#define TICK_NS (25 * MILLISECOND)
/* A server that could not open its GPU stays to say so, or each client would start another. */
#define LINGER_NS (2 * SECOND)
/* How long unpinning waits for all solvers to become idle, before it delays new LAPACK steps. */
#define UNPINNING_WAIT_NS SECOND

enum { MAX_PEERS = MAX_CLIENTS + 128 };
/* Descriptors kept free for a channel's memfd, a region's memfd, and a connection to be refused. */
enum { SPARE_DESCRIPTORS = 3 };
enum { WATCH_LISTENER, WATCH_SIGNALS, WATCH_WAKEUP, WATCH_PEERS };

/* One accepted connection. `client` is set once it has a channel. */
static struct peer {
    int fd;       /* -1 once closed */
    bool waiting; /* it has sent `attach`, and has no channel yet */
    bool holds;   /* It has sent MESSAGE_HOLD, so the server does not count as idle. */
    struct message attach;
    struct client *client;
} peers[MAX_PEERS];

static int peer_count;
/* The listening socket, or -1 once the server is ending. */
static int listening;
static bool ever_attached;

static void listener_close(const char *why)
{
    if (listening < 0)
        return;
    log_write(LOG_INFO, "ending: %s", why);
    /* Closing the socket frees the address for a new server. */
    close(listening);
    listening = -1;
    server.status_page->closed = REASON_SERVER_DIED;
}

static void peer_close(struct peer *peer)
{
    if (peer->fd >= 0)
        close(peer->fd);
    peer->fd = -1;
    peer->waiting = peer->holds = false;
    if (peer->client) {
        server_lock();
        peer->client->gone = true;
        server_unlock();
    }
}

static void welcome_send(struct peer *peer, enum reason reason, int channel_fd)
{
    const struct settings *settings = server.settings;
    struct welcome welcome = {(int32_t)reason,
                              getpid(),
                              peer->client ? peer->client->regions[REGION_STAGING].bytes : 0,
                              settings->streams,
                              settings->gpu_memory_bytes,
                              settings->gpu_memory_percent,
                              settings->pinned_memory_bytes,
                              limits_read()};
    int error = message_send(peer->fd, &welcome, sizeof welcome,
                             (int[]){channel_fd, server.status_page_fd}, channel_fd >= 0 ? 2 : 0);
    if (error && !(error == -EAGAIN && reason == REASON_STARTING))
        peer_close(peer);
}

static void peer_attach(struct peer *peer, enum reason state)
{
    int fd = -1;
    /* An early server that cannot use the GPU makes way for one that the program starts, whose
     * environment may lead to CUDA. */
    if (server.is_early && state != REASON_NONE)
        listener_close("it was started in vain");
    enum reason reason = listening < 0 ? REASON_SERVER_DIED : state;
    if (reason == REASON_NONE)
        reason = client_attach(&peer->attach, &peer->client, &fd);
    peer->waiting = false;
    welcome_send(peer, reason, reason == REASON_NONE ? fd : -1);
    if (reason == REASON_NONE) {
        ever_attached = true;
        server.is_early = false;
        close(fd);
    } else {
        peer_close(peer);
    }
}

static void message_handle(struct peer *peer, const struct message *message, int fd)
{
    struct status status;
    switch (message->kind) {
    case MESSAGE_ATTACH:
        peer->attach = *message;
        peer->waiting = true;
        /* The program may have set BLASMUX_ variables after the early start. It then starts a
         * server that has them. */
        if (server.is_early && message->settings != settings_hash_for_server(server.settings))
            listener_close("its first client has other settings");
        break;
    case MESSAGE_HOLD:
        peer->holds = true;
        server.wants_solver = true;
        futex_wake(&server.status_page->asleep, 1);
        break;
    case MESSAGE_STATUS:
        status_gather(&status);
        if (message_send(peer->fd, &status, sizeof status, NULL, 0) != 0)
            peer_close(peer);
        break;
    case MESSAGE_STOP:
        listener_close("asked to stop");
        break;
    case MESSAGE_SHARE:
        welcome_send(peer, region_share(peer->client, message->region, fd, message->scratch != 0),
                     -1);
        break;
    default:
        region_forget(peer->client, message->region);
    }
}

static void peer_receive(struct peer *peer)
{
    struct message message;
    int fds[MESSAGE_MAX_FDS];
    int error = message_receive(peer->fd, &message, sizeof message, fds, 0);
    const char *fault = error == -EPROTO ? "a message of the wrong size" : NULL;
    if (!error)
        fault = check_message(&message, peer->client != NULL, fds[0] >= 0);
    if (fault)
        log_write(LOG_WARN, "closing a connection: %s", fault);
    if (fault || error == -EPIPE)
        peer_close(peer);
    else if (!error)
        message_handle(peer, &message, fds[0]);
    for (int i = 0; i < MESSAGE_MAX_FDS; i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

/* Answers REASON_LIMIT. The peer's message is read first: closing a socket with unread data resets
 * the connection, and the peer would miss the answer. */
static void peer_refuse(int fd)
{
    shutdown(fd, SHUT_RD);
    struct message attach;
    message_receive(fd, &attach, sizeof attach, NULL, 0);
    struct peer peer = {.fd = fd};
    welcome_send(&peer, REASON_LIMIT, -1);
    peer_close(&peer);
}

static void peers_accept(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    int fd = -1;
    while (listening >= 0 &&
           (fd = accept4(listening, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0) {
        if (!socket_peer_is_us(fd))
            close(fd);
        else if (peer_count == MAX_PEERS || (rlim_t)fd + SPARE_DESCRIPTORS >= files.rlim_cur)
            peer_refuse(fd);
        else
            peers[peer_count++] = (struct peer){.fd = fd};
    }
    if (errno == EMFILE || errno == ENFILE)
        clock_nap(TICK_NS);
}

/* Sends REASON_STARTING as a keepalive, unless the peer has not read the last. Keepalives must not
 * fill the socket, or the final welcome would not fit. */
static void keepalive_send(struct peer *peer)
{
    int unread_bytes = 0;
    ioctl(peer->fd, SIOCOUTQ, &unread_bytes);
    if (!unread_bytes)
        welcome_send(peer, REASON_STARTING, -1);
}

/* Attaches at most one waiting peer, since pinning is slow, and sends the others a keepalive every
 * TICK_NS. Returns how long the listener may sleep. */
static int64_t waiting_peers_serve(enum reason state)
{
    static int64_t keepalive_ns;
    bool keepalive_is_due = clock_now_ns() - keepalive_ns > TICK_NS;
    bool may_attach = state != REASON_STARTING || listening < 0;
    int64_t sleep_ns = FOREVER;
    for (struct peer *peer = peers; peer < peers + peer_count; peer++) {
        if (!peer->waiting)
            continue;
        if (may_attach && sleep_ns == FOREVER)
            peer_attach(peer, state);
        else if (keepalive_is_due)
            keepalive_send(peer);
        sleep_ns = may_attach ? 0 : TICK_NS;
    }
    if (keepalive_is_due)
        keepalive_ns = clock_now_ns();
    return sleep_ns;
}

/* Called with the lock. Returns whether the listener may unpin now. Unpinning waits for the whole
 * device, and a LAPACK step may take minutes, so it is done only while all solvers are idle. */
static bool unpinning_begin(bool is_due)
{
    static int64_t due_ns;
    server.unpinning = is_due && !streams_solver_load().steps;
    if (!is_due || server.unpinning)
        due_ns = 0;
    else if (!due_ns)
        due_ns = clock_now_ns();
    server.wants_to_unpin = due_ns && clock_now_ns() - due_ns > UNPINNING_WAIT_NS;
    return server.unpinning;
}

/* Removes closed peers, and frees the channels and regions that can be unpinned. Returns whether
 * any are left to unpin later. */
static bool peers_sweep(void)
{
    bool gone[MAX_PEERS] = {false};
    server_lock();
    bool is_due = regions_can_unpin();
    for (int i = 0; i < peer_count; i++) {
        gone[i] = peers[i].client && peers[i].client->gone;
        is_due |= gone[i] && peers[i].client->phase == PHASE_IDLE;
    }
    bool unpins = unpinning_begin(is_due);
    server_unlock();
    int kept = 0;
    for (int i = 0; i < peer_count; i++) {
        struct peer *peer = &peers[i];
        if (gone[i]) {
            peer_close(peer);
            if (unpins && client_retire(peer->client))
                peer->client = NULL;
        }
        if (peer->fd >= 0 || peer->client)
            peers[kept++] = *peer;
    }
    peer_count = kept;
    if (unpins) {
        regions_sweep();
        server_lock();
        server.unpinning = false;
        server_unlock();
    }
    return (is_due && !unpins) || regions_await_unpinning();
}

static bool server_is_held(void)
{
    bool is_held = false;
    for (int i = 0; i < peer_count; i++)
        is_held |= peers[i].holds;
    return is_held && server.state == REASON_NONE;
}

/* Closes the listener if the server has no further use. Returns the ns until the next review. */
static int64_t idleness_review(int64_t idle_exit_ns, bool by_hand)
{
    if (server.state == REASON_STARTING || server_is_held())
        return FOREVER;
    int64_t allowed_ns = server.state == REASON_NONE ? idle_exit_ns : by_hand ? 0 : LINGER_NS;
    int64_t left_ns = server.active ? allowed_ns : server.busy_ns + allowed_ns - clock_now_ns();
    if (left_ns <= 0)
        listener_close("idle");
    else if (server.gpu.compute_mode == COMPUTE_EXCLUSIVE && ever_attached &&
             !server.client_count && !by_hand)
        listener_close("the last client of an exclusive GPU has left");
    return left_ns;
}

/* Waits up to `sleep_ns` for signals, wake-ups and messages, and handles them. Returns whether a
 * connection waits to be accepted. */
static bool events_await(int signals, int64_t sleep_ns)
{
    static struct pollfd watched[WATCH_PEERS + MAX_PEERS];
    watched[WATCH_LISTENER] = (struct pollfd){listening, POLLIN};
    watched[WATCH_SIGNALS] = (struct pollfd){signals, POLLIN};
    watched[WATCH_WAKEUP] = (struct pollfd){server.listener_wakeup, POLLIN};
    for (int i = 0; i < peer_count; i++)
        watched[WATCH_PEERS + i] = (struct pollfd){peers[i].fd, POLLIN};
    struct timespec timeout = clock_span(max64(sleep_ns, 0));
    if (ppoll(watched, (nfds_t)WATCH_PEERS + (nfds_t)peer_count, &timeout, NULL) <= 0)
        return false;
    eventfd_t wakeups = 0;
    struct signalfd_siginfo signal_info;
    if (watched[WATCH_WAKEUP].revents)
        eventfd_read(server.listener_wakeup, &wakeups);
    if (watched[WATCH_SIGNALS].revents && read(signals, &signal_info, sizeof signal_info) > 0)
        listener_close("a signal");
    for (int i = 0; i < peer_count; i++)
        if (watched[WATCH_PEERS + i].revents)
            peer_receive(&peers[i]);
    return watched[WATCH_LISTENER].revents != 0;
}

int listener_run(int listener, int signals, int64_t idle_exit_ns, bool by_hand)
{
    listening = listener;
    bool can_accept = false;
    for (enum reason state = REASON_STARTING;;) {
        int64_t sleep_ns = waiting_peers_serve(state);
        if (peers_sweep())
            sleep_ns = min64(sleep_ns, TICK_NS);
        /* Accept after the sweep, so that peers that have left do not count against MAX_PEERS. */
        if (can_accept)
            peers_accept();
        server_lock();
        bool changed = state != server.state;
        state = server.state;
        if (sleep_ns > 0 && !changed && listening >= 0)
            sleep_ns = min64(sleep_ns, idleness_review(idle_exit_ns, by_hand));
        /* Return with the lock held, so that the engine starts nothing more. */
        if (listening < 0 && !server.active)
            return state == REASON_NONE || state == REASON_STARTING ? EXIT_SUCCESS : EXIT_FAILURE;
        server_unlock();
        if (changed && state == REASON_NONE)
            topology_bind(&server.gpu); /* staging is allocated by this thread */
        can_accept = events_await(signals, changed ? 0 : sleep_ns);
    }
}
