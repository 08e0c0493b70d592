/* From nothing to a channel: choose a GPU, find or start its server, and shake hands. */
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
    char asked[256] = "";
    for (int i = 0; i < LENGTH(pairs); i++)
        if (own->origin[pairs[i].id] && pairs[i].differs)
            snprintf(asked + strlen(asked), sizeof asked - strlen(asked), "%s%.60s",
                     *asked ? ", " : "", own->origin[pairs[i].id]);
    if (*asked && !atomic_exchange(&warned, true))
        log_write(LOG_WARN,
                  "%s: not applied, because server %d already runs with other values. Run "
                  "`blasmux stop`, or set another BLASMUX_SCOPE.",
                  asked, welcome->pid);
}

/* A child of fork gets no copy: the channel has one client for life. */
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

/* The server gives more staging to a client with more copy threads, and the least for 0. Staging is
 * kept between calls, so we name fewer threads where memory is short. */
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

static enum reason connection_seek(struct connection *connection, uint64_t candidates, bool claims,
                                   char *const *environment)
{
    struct connect_retry retry = {environment};
    enum reason reason = connection_try(connection, &retry, candidates, claims);
    while (retry_is_worthwhile(&retry, reason))
        reason = connection_try(connection, &retry, UINT64_C(1) << connection->gpu, claims);
    log_write(LOG_INFO, "%s: %s", gpus_known()->gpus[connection->gpu].uuid,
              reason ? reason_texts[reason].meaning : "connected");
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
        if (!connection_seek(connection, candidates, true, environment)) {
            connection->distance = gpu_distance(&gpus_known()->gpus[connection->gpu], binding);
            return REASON_NONE;
        }
        tried |= UINT64_C(1) << connection->gpu;
    }
    return reason;
}

enum reason connection_open_on(struct connection *connection, int gpu, char *const *environment)
{
    /* Only threads that are next to the GPU take this one for their own calls. */
    connection->distance = 0;
    return connection_seek(connection, UINT64_C(1) << gpu, false, environment);
}
