/* blasmux top: rates are the differences between two rounds of status messages. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/clock.h"
#include "base/parse.h"
#include "cli/commands.h"
#include "cli/servers.h"
#include "cli/table.h"

#define FIRST_INTERVAL_NS (200 * MILLISECOND)

static volatile sig_atomic_t interrupted;

static void interrupt_note(int signal_number)
{
    interrupted = signal_number;
}

/* Finds the servers and asks each for its status. Those that have gone are dropped. */
static struct servers round_take(bool all)
{
    struct servers servers = servers_find(all);
    int kept = 0;
    for (int i = 0; i < servers.count; i++)
        if (server_ask(&servers.list[i]))
            memmove(&servers.list[kept++], &servers.list[i], sizeof *servers.list);
    servers.count = kept;
    return servers;
}

static void rates_add(struct table *table, struct totals now, struct totals before, double seconds)
{
    /* A process's totals fall when it closes a channel. */
    if (now.flops < before.flops)
        before = now;
    table_number(table, "flops_per_s", "RATE", UNIT_FLOPS_PER_S,
                 (now.flops - before.flops) / seconds);
    table_number(table, "upload_bytes_per_s", "IN", UNIT_BYTES_PER_S,
                 (double)(now.upload_bytes - before.upload_bytes) / seconds);
    table_number(table, "download_bytes_per_s", "OUT", UNIT_BYTES_PER_S,
                 (double)(now.download_bytes - before.download_bytes) / seconds);
}

/* The sum over one process's channels. Its pid is 0 if the process has none. */
static struct client_status process_sum(const struct status *status, int32_t pid)
{
    struct client_status sum = {0};
    for (const struct client_status *row = status->clients;
         row < status->clients + STATUS_MAX_CLIENTS; row++) {
        if (row->pid != pid)
            continue;
        sum.pid = pid;
        sum.in_call += row->in_call;
        sum.device_bytes += row->device_bytes;
        sum.totals.calls += row->totals.calls;
        sum.totals.flops += row->totals.flops;
        sum.totals.upload_bytes += row->totals.upload_bytes;
        sum.totals.download_bytes += row->totals.download_bytes;
    }
    return sum;
}

/* Adds a row for each client process, up to `room` rows. */
static void clients_add(struct table *table, const struct status *now, const struct status *before,
                        double seconds, int room)
{
    for (int i = 0; i < STATUS_MAX_CLIENTS && now->clients[i].pid && room > 0; i++) {
        int32_t pid = now->clients[i].pid;
        int first = 0;
        while (now->clients[first].pid != pid)
            first++;
        if (first < i)
            continue;
        struct client_status sum = process_sum(now, pid);
        struct client_status earlier = process_sum(before, pid);
        table_number(table, "pid", "PID", UNIT_COUNT, pid);
        table_text(table, "program", "PROGRAM", now->clients[i].program);
        table_number(table, "gpu", "GPU", UNIT_COUNT, now->gpu.index);
        table_number(table, "server_pid", NULL, UNIT_COUNT, now->pid);
        rates_add(table, sum.totals, earlier.pid ? earlier.totals : sum.totals, seconds);
        table_number(table, "device_bytes", "MEMORY", UNIT_BYTES, (double)sum.device_bytes);
        table_number(table, "calls", "CALLS", UNIT_COUNT, (double)sum.totals.calls);
        table_end_row(table);
        room--;
    }
}

static void frame_fill(struct table *gpus, struct table *clients, const struct servers *now,
                       const struct servers *before, const struct options *options, int lines)
{
    for (const struct found_server *server = now->list; server < now->list + now->count; server++) {
        const struct status *status = &server->status;
        const struct status *earlier = status;
        for (int i = 0; i < before->count; i++)
            earlier = before->list[i].status.pid == status->pid ? &before->list[i].status : earlier;
        double seconds = (double)max64(status->uptime_ns - earlier->uptime_ns, 1) / 1e9;
        table_number(gpus, "gpu", "GPU", UNIT_COUNT, status->gpu.index);
        table_number(gpus, "pid", NULL, UNIT_COUNT, status->pid);
        table_text(gpus, "uuid", NULL, server->uuid);
        table_text(gpus, "scope", options->all ? "SCOPE" : NULL, server->scope);
        table_text(gpus, "state", "STATE", server_state(server));
        rates_add(gpus, status->totals, earlier->totals, seconds);
        table_number(gpus, "backlog_ns", "BACKLOG", UNIT_NS, (double)status->backlog_ns);
        table_number(gpus, "device_bytes", "MEMORY", UNIT_BYTES, (double)status->device_bytes);
        table_number(gpus, "processes", "CLIENTS", UNIT_COUNT, (double)status->processes);
        table_end_row(gpus);
        clients_add(clients, status, earlier, seconds, (lines - now->count) / now->count);
    }
}

static void frame_print(const struct servers *now, const struct servers *before,
                        const struct options *options, bool live)
{
    enum { OTHER_LINES = 6 };
    struct winsize window = {0};
    bool sized = live && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row;
    struct table gpus = {0};
    struct table clients = {0};
    frame_fill(&gpus, &clients, now, before, options,
               sized ? window.ws_row - OTHER_LINES : INT_MAX);
    if (options->json) {
        putchar('{');
        table_print_json(&gpus, "servers");
        fputs(", ", stdout);
        table_print_json(&clients, "clients");
        servers_end_json(now);
    } else {
        if (live)
            puts("\033[H\033[2J\033[1mblasmux top\033[0m (q ends it)\n");
        if (!now->count)
            servers_print_absence(now, options->all);
        table_print(&gpus);
        putchar('\n');
        table_print(&clients);
    }
    fflush(stdout);
}

/* Waits for the interval or a key. Returns false on q, a signal, or the end of input. */
static bool interval_pass(int64_t interval_ns, bool keys)
{
    char key = 0;
    struct pollfd input = {keys ? STDIN_FILENO : -1, POLLIN};
    if (poll(&input, 1, (int)(interval_ns / MILLISECOND)) > 0 && read(STDIN_FILENO, &key, 1) <= 0)
        return false;
    return !interrupted && key != 'q' && key != 'Q';
}

int command_top(const struct options *options)
{
    bool live = isatty(STDOUT_FILENO) && !options->json && options->frames == AUTO;
    int64_t frames = live ? INT64_MAX : max64(options->frames, 1);
    int64_t interval_ns = options->interval_ns == AUTO ? SECOND : options->interval_ns;
    struct termios cooked;
    bool keys = live && tcgetattr(STDIN_FILENO, &cooked) == 0;
    if (keys) {
        struct termios raw = cooked;
        raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    signal(SIGINT, interrupt_note);
    signal(SIGTERM, interrupt_note);
    if (live)
        fputs("\033[?1049h", stdout); /* the alternate screen */

    struct servers before = round_take(options->all);
    for (int64_t frame = 0;
         frame < frames && interval_pass(live && !frame ? FIRST_INTERVAL_NS : interval_ns, keys);
         frame++) {
        struct servers now = round_take(options->all);
        frame_print(&now, &before, options, live);
        servers_free(&before);
        before = now;
    }
    servers_free(&before);
    if (live)
        fputs("\033[?1049l", stdout);
    if (keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
    return 0;
}
