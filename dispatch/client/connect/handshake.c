/* Opens a connection: chooses a GPU, finds or starts its server, and maps the channel that the
 * server sends. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/log.h"
#include "base/pages.h"
#include "client/connect/connection.h"
#include "client/connect/gpus.h"
#include "client/connect/retry.h"
#include "client/copy/cores.h"
#include "client/host/free_memory.h"
#include "client/host/memory.h"
#include "protocol/message.h"

/* Warns once if the user has set a server setting that the running server has another value for. */
static void settings_compare(const struct welcome *welcome)
{
    static atomic_bool warned;
    const struct settings *own = settings_get();
    const struct {
        enum setting_id id;
        bool differs;
    } pairs[] = {{SETTING_STREAMS, own->streams != welcome->streams},
                 {SETTING_GPU_MEMORY, own->gpu_memory_bytes != welcome->gpu_memory_bytes ||
                                          own->gpu_memory_percent != welcome->gpu_memory_percent},
                 {SETTING_PINNED_MEMORY, own->pinned_memory_bytes != welcome->pinned_memory_bytes}};
    char ignored[256] = "";
    for (int i = 0; i < LENGTH(pairs); i++)
        if (own->origin[pairs[i].id] && pairs[i].differs)
            snprintf(ignored + strlen(ignored), sizeof ignored - strlen(ignored), "%s%.60s",
                     *ignored ? ", " : "", own->origin[pairs[i].id]);
    if (*ignored && !atomic_exchange(&warned, true))
        log_write(LOG_WARN,
                  "%s: not applied, because server %d already runs with other values. Run "
                  "`blasmux stop`, or set another BLASMUX_SCOPE.",
                  ignored, welcome->pid);
}

/* Maps the memfd and closes it. MADV_DONTFORK keeps the mapping from a child of fork, since a
 * channel has one client for life. Returns NULL on failure. */
static void *shared_map(int fd, int64_t bytes, int protection)
{
    void *memory = pages_map(fd, bytes, protection, MAP_POPULATE);
    if (fd >= 0)
        close(fd);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, (size_t)bytes, MADV_DONTFORK);
    return memory;
}

/* Returns the number of copy threads for the greeting. The server gives more staging for more
 * threads, and the least for 0. Staging is kept between calls, so we announce fewer threads where
 * memory is short. */
static int threads_to_announce(void)
{
    if (host_address_space_is_tight() || !free_memory_is_ample(STAGING_BYTES, 1))
        return 0;
    return free_memory_is_ample(WIDE_STAGING_BYTES, 1) ? cores_share(NULL, &gpus_known()->machine)
                                                       : 1;
}

static enum reason handshake(struct connection *connection, struct connect_retry *retry)
{
    struct message greeting = {MESSAGE_ATTACH, getpid()};
    greeting.settings = settings_hash_for_server(settings_get());
    greeting.threads = threads_to_announce();
    snprintf(greeting.program, sizeof greeting.program, "%s", program_invocation_short_name);
    struct welcome welcome;
    int fds[MESSAGE_MAX_FDS] = {-1, -1};
    enum reason reason = retry_greet(retry, &connection->socket, &greeting, &welcome, fds);
    if (reason)
        return reason;
    connection->staging_bytes = welcome.staging_bytes;
    connection->channel =
        shared_map(fds[0], CHANNEL_BYTES + connection->staging_bytes, PROT_READ | PROT_WRITE);
    connection->status_page = shared_map(fds[1], sizeof *connection->status_page, PROT_READ);
    if (!connection->channel || !connection->status_page)
        return REASON_NO_MEMORY;
    connection->staging = (char *)connection->channel + CHANNEL_BYTES;
    settings_compare(&welcome);
    return REASON_NONE;
}

static enum reason connection_try(struct connection *connection, struct connect_retry *retry,
                                  uint64_t candidates, bool claims)
{
    pthread_mutex_lock(&connections_lock);
    connection->socket = kept_fd_make(socket_make());
    pthread_mutex_unlock(&connections_lock);
    connection->gpu = __builtin_ctzll(candidates);
    if (!connection->socket.inode)
        return REASON_NO_SERVER;
    if (claims)
        connection->gpu = gpu_claim(connection->socket.fd, candidates);
    enum reason reason =
        retry_connect(retry, connection->socket.fd, &gpus_known()->gpus[connection->gpu]);
    reason = reason ? reason : handshake(connection, retry);
    if (reason)
        connection_close(connection);
    return reason;
}

/* Chooses one of the candidates, and retries on that GPU alone. If it fails, the GPU backs off. */
static enum reason connection_open_among(struct connection *connection, uint64_t candidates,
                                         bool claims, char *const *environment)
{
    struct connect_retry retry = {environment};
    enum reason reason = connection_try(connection, &retry, candidates, claims);
    while (retry_is_worthwhile(&retry, reason))
        reason = connection_try(connection, &retry, UINT64_C(1) << connection->gpu, claims);
    log_write(LOG_INFO, "%s: %s", gpus_known()->gpus[connection->gpu].uuid,
              reason ? reason_rows[reason].meaning : "connected");
    if (reason)
        gpu_failed(connection->gpu, reason);
    return reason;
}

enum reason connection_open(struct connection *connection, const cpu_set_t *binding,
                            char *const *environment)
{
    enum reason reason = gpus_survey(environment);
    if (reason)
        return reason;
    uint64_t tried = 0;
    for (uint64_t candidates; (candidates = gpus_candidates(binding, tried, &reason));) {
        if (!connection_open_among(connection, candidates, true, environment)) {
            connection->distance = gpu_distance(&gpus_known()->gpus[connection->gpu], binding);
            return REASON_NONE;
        }
        tried |= UINT64_C(1) << connection->gpu;
    }
    return reason;
}

enum reason connection_open_on(struct connection *connection, int gpu, char *const *environment)
{
    /* With distance 0, only threads on the GPU's NUMA node take this connection for their own
     * calls. */
    connection->distance = 0;
    return connection_open_among(connection, UINT64_C(1) << gpu, false, environment);
}
