/* Waiting for the server: spin, then take short sleeps, then sleep on a futex. Meanwhile the socket
 * shows whether the server has died, and its heartbeat whether it has hung. */
#include "client/connect/connection.h"

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>

#include "client/connect/gpus.h"

/* The long spin is for a node with a core to spare, where it costs nothing. Without one, a spinning
 * client takes the server's core. */
#define LONG_SPIN_NS (300 * MICROSECOND)
#define SHORT_SPIN_NS (10 * MICROSECOND)
#define NAPPING_NS (2 * MILLISECOND)
#define BRIEF_SLEEP_NS (20 * MICROSECOND)
#define CHECK_NS (5 * MILLISECOND)

pthread_mutex_t connections_lock = PTHREAD_MUTEX_INITIALIZER;

void connection_close(struct connection *connection)
{
    pthread_mutex_lock(&connections_lock);
    kept_fd_close(&connection->socket);
    pthread_mutex_unlock(&connections_lock);
    if (connection->channel)
        munmap(connection->channel, (size_t)(CHANNEL_BYTES + connection->staging_bytes));
    if (connection->status_page)
        munmap(connection->status_page, sizeof *connection->status_page);
    connection->channel = NULL;
    connection->status_page = NULL;
    connection->call = 0;
    connection->abandoned = false;
    for (int i = 0; i < MAX_REGIONS; i++)
        connection->regions[i] = REGION_UNSENT;
}

void connection_wake_server(struct connection *connection)
{
    _Atomic uint32_t *heartbeat = &connection->channel->client_heartbeat;
    atomic_store_explicit(heartbeat, atomic_load_explicit(heartbeat, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    if (connection->status_page->asleep)
        futex_wake(&connection->status_page->asleep, 1);
}

static enum reason connection_check(struct connection *connection, struct wait_state *wait,
                                    int64_t now_ns)
{
    struct pollfd watched = {connection->socket.fd, POLLRDHUP};
    if (!kept_fd_is_ours(&connection->socket) || poll(&watched, 1, 0) > 0)
        return connection->status_page->closed == REASON_DEVICE_ERROR ? REASON_DEVICE_ERROR
                                                                      : REASON_SERVER_DIED;
    uint64_t heartbeat = connection->status_page->heartbeat;
    if (heartbeat != wait->heartbeat || !wait->silence.last_ns) {
        wait->heartbeat = heartbeat;
        wait->silence = stopwatch_start();
        return REASON_NONE;
    }
    return stopwatch_tick(&wait->silence, now_ns) > settings_get()->timeout_ns ? REASON_TIMEOUT
                                                                               : REASON_NONE;
}

enum reason connection_watch(struct connection *connection, struct wait_state *wait)
{
    int64_t now_ns = clock_now_ns();
    if (!wait->since_ns)
        wait->since_ns = wait->checked_ns = now_ns;
    if (now_ns - wait->checked_ns < CHECK_NS)
        return REASON_NONE;
    wait->checked_ns = now_ns;
    return connection_check(connection, wait, now_ns);
}

enum reason connection_wait(struct connection *connection, struct wait_state *wait,
                            uint32_t event_count, bool briefly)
{
    struct channel *channel = connection->channel;
    int64_t now_ns = clock_now_ns();
    if (!wait->since_ns) {
        const struct survey *survey = gpus_known();
        bool has_spare_core =
            (int)connection->status_page->crowd < CPU_COUNT(&survey->machine) - 1 &&
            !survey->gpus[connection->gpu].simulated;
        wait->since_ns = wait->checked_ns = now_ns;
        wait->spin_ns = has_spare_core ? LONG_SPIN_NS : SHORT_SPIN_NS;
    }
    if (now_ns - wait->since_ns < wait->spin_ns) {
        spin_or_yield(now_ns - wait->since_ns);
        return REASON_NONE;
    }
    /* A thread that a timer wakes stays on its core. A futex wake from the server would pull it
     * onto a busy core. */
    if (wait->spin_ns == SHORT_SPIN_NS && now_ns - wait->since_ns < NAPPING_NS) {
        clock_nap(MICROSECOND);
        return REASON_NONE;
    }
    /* The server may have gone to sleep just after connection_wake_server's futex_wake. So while it
     * is asleep, we return soon, and the caller wakes it again. */
    bool soon = (briefly || connection->status_page->asleep) && now_ns - wait->since_ns < CHECK_NS;
    /* Dekker-style store-then-load: we store `sleeping`, and the futex then loads the event count.
     * The server does the reverse, so it sees us asleep or we see its event. */
    channel->sleeping = 1;
    futex_wait(&channel->event_count, event_count,
               soon      ? BRIEF_SLEEP_NS
               : briefly ? MILLISECOND
                         : CHECK_NS);
    channel->sleeping = 0;
    return connection_watch(connection, wait);
}
