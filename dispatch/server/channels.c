/* Makes and frees channels, and divides BLASMUX_PINNED_MEMORY among their staging buffers. */
#include "server/channels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/regions.h"
#include "server/shared_memory.h"

enum { MAX_WIDE_CHANNELS = 4, WIDE_THREADS = 4 };

static int wide_channels;

/* Returns a new channel's staging bytes, or 0 if too little is left. Each channel gets a fraction
 * of what is left, so that several hundred fit. Up to MAX_WIDE_CHANNELS with at least WIDE_THREADS
 * copy threads get more. */
static int64_t staging_choose(int threads)
{
    int64_t left = server.settings->pinned_memory_bytes - server.pinned_bytes;
    bool wide = threads >= WIDE_THREADS && wide_channels < MAX_WIDE_CHANNELS;
    int64_t bytes = wide ? min64(WIDE_STAGING_BYTES, left / 16) : min64(STAGING_BYTES, left / 96);
    bytes = max64(threads < 1 ? 0 : bytes / MIB * MIB, STAGING_MIN_BYTES);
    return bytes <= left ? bytes : 0;
}

static bool channel_create(struct client *client, int64_t staging_bytes, int *fd)
{
    char *memory = shared_create("blasmux channel", CHANNEL_BYTES + staging_bytes, 0, fd);
    if (!memory)
        return false;
    char *staging = memory + CHANNEL_BYTES;
    char *on_device = device->pin(staging, staging_bytes);
    if (!on_device) {
        log_write(LOG_WARN, "staging cannot be pinned: %s", device->trouble());
        munmap(memory, (size_t)(CHANNEL_BYTES + staging_bytes));
        close(*fd);
        return false;
    }
    client->channel = (struct channel *)memory;
    client->regions[REGION_STAGING] = (struct region){staging, on_device, staging_bytes};
    return true;
}

/* Called with the lock. Adds a client to the server's counts (`change` 1), or removes it (-1). A
 * process counts once, however many channels it has. */
static void clients_recount(const struct client *client, int change)
{
    int64_t staging_bytes = client->regions[REGION_STAGING].bytes;
    server.pinned_bytes += change * staging_bytes;
    wide_channels += staging_bytes > STAGING_BYTES ? change : 0;
    for (int i = 0; i < server.client_count; i++)
        if (server.clients[i] != client && server.clients[i]->pid == client->pid)
            return;
    server.status_page->processes += (uint32_t)change;
}

enum reason client_attach(const struct message *message, struct client **client, int *fd)
{
    int64_t staging_bytes = staging_choose(message->threads);
    if (!staging_bytes || server.client_count == MAX_CLIENTS)
        return REASON_LIMIT;
    struct client *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return REASON_NO_MEMORY;
    if (!channel_create(fresh, staging_bytes, fd) &&
        (staging_bytes == STAGING_MIN_BYTES || !channel_create(fresh, STAGING_MIN_BYTES, fd))) {
        free(fresh);
        return REASON_NO_MEMORY;
    }
    fresh->pid = message->pid;
    memcpy(fresh->program, message->program, sizeof fresh->program);
    server_lock();
    server.clients[server.client_count++] = *client = fresh;
    server.busy_ns = clock_now_ns();
    clients_recount(fresh, 1);
    server_unlock();
    return REASON_NONE;
}

bool client_retire(struct client *client)
{
    server_lock();
    bool free_to_go = client->gone && client->phase == PHASE_IDLE;
    for (int i = 0; free_to_go && i < server.client_count; i++) {
        if (server.clients[i] == client) {
            server.clients[i] = server.clients[--server.client_count];
            clients_recount(client, -1);
        }
    }
    server_unlock();
    if (!free_to_go)
        return false;
    regions_release(client);
    const struct region *staging = &client->regions[REGION_STAGING];
    device->unpin(staging->host, staging->bytes);
    munmap(client->channel, (size_t)(CHANNEL_BYTES + staging->bytes));
    free(client);
    return true;
}
