/* blasmux status and blasmux stop. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/servers.h"
#include "cli/table.h"

static void identity_add(struct table *table, const struct found_server *server)
{
    table_number(table, "pid", "PID", UNIT_COUNT, server->status.pid);
    table_text(table, "uuid", "GPU", server->uuid);
    table_text(table, "scope", "SCOPE", server->scope);
}

static void status_add(struct table *table, const struct found_server *server)
{
    const struct status *s = &server->status;
    const struct {
        const char *key, *heading;
        enum unit unit;
        double value;
    } numbers[] = {
        {"processes", "CLIENTS", UNIT_COUNT, (double)s->processes},
        {"calls", "CALLS", UNIT_COUNT, (double)s->totals.calls},
        {"device_bytes", "MEMORY", UNIT_BYTES, (double)s->device_bytes},
        {"pinned_bytes", "PINNED", UNIT_BYTES, (double)s->pinned_bytes},
        {"uptime_ns", "UP", UNIT_NS, (double)s->uptime_ns},
        {"channels", .value = (double)s->channels},
        {"active", .value = (double)s->active},
        {"backlog_ns", .value = (double)s->backlog_ns},
        {"flops", .value = s->totals.flops},
        {"upload_bytes", .value = (double)s->totals.upload_bytes},
        {"download_bytes", .value = (double)s->totals.download_bytes},
        {"device_limit_bytes", .value = (double)s->device_limit_bytes},
        {"pinned_limit_bytes", .value = (double)s->pinned_limit_bytes},
        {"region_bytes", .value = (double)s->region_bytes},
        {"numa_node", .value = s->gpu.numa_node},
        {"streams", .value = (double)s->streams},
        {"streams_used", .value = (double)s->streams_used},
        {"most_streams_at_once", .value = (double)s->most_kernels},
        {"most_solves_at_once", .value = (double)s->most_solves},
        {"shared_solves", .value = (double)s->shared_solves},
        {"upload_bytes_per_s", .value = s->rates.upload * 1e9},
        {"download_bytes_per_s", .value = s->rates.download * 1e9},
        {"f32_flops_per_s", .value = s->rates.flops[F32] * 1e9},
        {"f64_flops_per_s", .value = s->rates.flops[F64] * 1e9},
    };
    identity_add(table, server);
    table_text(table, "name", NULL, s->gpu.name);
    table_text(table, "state", "STATE", server_state(server));
    for (int i = 0; i < LENGTH(numbers); i++)
        table_number(table, numbers[i].key, numbers[i].heading, numbers[i].unit, numbers[i].value);
    table_end_row(table);
}

static void servers_print(struct table *table, struct servers *servers,
                          const struct options *options)
{
    if (options->json) {
        putchar('{');
        table_print_json(table, "servers");
        servers_end_json(servers);
    } else if (table->count) {
        table_print(table);
    } else {
        servers_print_absence(servers, options->all);
    }
    servers_free(servers);
}

int command_status(const struct options *options)
{
    struct servers servers = servers_find(options->all);
    struct table table = {0};
    for (int i = 0; i < servers.count; i++)
        if (server_ask(&servers.list[i]))
            status_add(&table, &servers.list[i]);
    servers_print(&table, &servers, options);
    return 0;
}

int command_stop(const struct options *options)
{
    struct servers servers = servers_find(options->all);
    struct table table = {0};
    int status = 0;
    for (struct found_server *server = servers.list; server < servers.list + servers.count;
         server++) {
        if (!server_ask(server))
            continue;
        int error = server_stop(server);
        if (error)
            status = complain(EXIT_PROBLEM, "the server of %s has not ended: %s", server->uuid,
                              strerror(-error));
        identity_add(&table, server);
        table_text(&table, "state", "STATE", error ? "still running" : "stopped");
        table_end_row(&table);
    }
    servers_print(&table, &servers, options);
    return status;
}
