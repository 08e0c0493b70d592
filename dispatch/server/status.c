/* A snapshot of the server, taken between two passes of the engine. */
#include "server/status.h"

#include <string.h>

#include "base/clock.h"
#include "server/server.h"
#include "server/streams.h"

/* Appends the clients that are, or are not, in a call to the `listed` rows so far. Returns the new
 * number of rows. */
static int clients_describe(struct status *status, int listed, bool in_call)
{
    for (int i = 0; i < server.client_count && listed < STATUS_MAX_CLIENTS; i++) {
        const struct client *client = server.clients[i];
        if ((client->phase != PHASE_IDLE) != in_call)
            continue;
        struct client_status *row = &status->clients[listed++];
        *row = (struct client_status){client->pid, in_call, .device_bytes = client->grant.bytes,
                                      .totals = client->totals};
        memcpy(row->program, client->program, sizeof row->program);
    }
    return listed;
}

void status_gather(struct status *status)
{
    memset(status, 0, sizeof *status);
    server_lock();
    status->pid = getpid();
    status->state = (int32_t)server.state;
    status->gpu = server.gpu;
    if (server.state == REASON_NONE)
        status->rates = server.status_page->rates;
    status->totals = server.totals;
    status->uptime_ns = clock_now_ns() - server.started_ns;
    status->backlog_ns = server.status_page->backlog_ns;
    status->device_bytes = memory_held_bytes();
    status->device_limit_bytes = server.status_page->memory_limit_bytes;
    status->pinned_bytes = server.pinned_bytes;
    status->pinned_limit_bytes = server.settings->pinned_memory_bytes;
    status->region_bytes = server.region_bytes;
    status->processes = server.status_page->processes;
    status->channels = server.client_count;
    status->shared_solves = server.shared_solves;
    status->active = server.active;
    streams_describe(status);
    clients_describe(status, clients_describe(status, 0, true), false);
    server_unlock();
}
