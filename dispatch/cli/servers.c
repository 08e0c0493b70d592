/* Finds this user's servers, and asks or stops them. The kernel lists abstract sockets in
 * /proc/net/unix. Servers are reached only by message. */
#include "cli/servers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "cli/commands.h"

#define ANSWER_TIMEOUT_NS (3 * SECOND)
#define DRAIN_TIMEOUT_NS (60 * SECOND)

static void scope_note(struct servers *servers, const char *scope)
{
    for (int i = 0; i < servers->other_count; i++)
        if (strcmp(servers->other_scopes[i], scope) == 0)
            return;
    servers->other_scopes = allocated(
        reallocarray(servers->other_scopes, (size_t)servers->other_count + 1, SCOPE_BYTES));
    snprintf(servers->other_scopes[servers->other_count++], SCOPE_BYTES, "%s", scope);
}

static int found_compare(const void *a, const void *b)
{
    const struct found_server *one = a;
    const struct found_server *other = b;
    int by_scope = strcmp(one->scope, other->scope);
    int by_gpu = strcmp(one->uuid, other->uuid);
    return by_scope ? by_scope : by_gpu ? by_gpu : other->place - one->place;
}

/* `name` is the address after its prefix: a digit for the place, and then "UUID/SCOPE". */
static void server_note(struct servers *servers, char *name, bool all)
{
    int place = *name++ - '0';
    const char *uuid = strsep(&name, "/");
    if (!name)
        return;
    name[strcspn(name, "\n")] = '\0';
    if (!all && strcmp(name, settings_get()->scope) != 0) {
        scope_note(servers, name);
        return;
    }
    servers->list =
        allocated(reallocarray(servers->list, (size_t)servers->count + 1, sizeof *servers->list));
    struct found_server *server = memset(&servers->list[servers->count++], 0, sizeof *server);
    server->place = place;
    snprintf(server->uuid, sizeof server->uuid, "%s", uuid);
    snprintf(server->scope, sizeof server->scope, "%s", name);
}

struct servers servers_find(bool all)
{
    static const char listening[] = " 00010000 "; /* the flags of a listening socket */
    struct servers servers = {0};
    char prefix[64];
    snprintf(prefix, sizeof prefix, " @" ADDRESS_PREFIX, WIRE_VERSION, address_user());
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets)
        exit(complain(EXIT_PROBLEM, "cannot read /proc/net/unix: %s", strerror(errno)));
    for (char line[512]; fgets(line, sizeof line, sockets);) {
        char *name = strstr(line, prefix);
        const char *flags = strstr(line, listening);
        if (name && flags && flags < name)
            server_note(&servers, name + strlen(prefix), all);
    }
    fclose(sockets);
    if (servers.count)
        qsort(servers.list, (size_t)servers.count, sizeof *servers.list, found_compare);
    return servers;
}

void servers_free(struct servers *servers)
{
    free(servers->list);
    free(servers->other_scopes);
    *servers = (struct servers){0};
}

/* Sends one message on a new connection, and waits for a status in answer. Returns 0 or -errno. */
static int server_tell(const struct found_server *server, enum message_kind kind,
                       struct status *answer, int64_t timeout_ns)
{
    int fd = socket_make();
    if (fd < 0)
        return fd;
    struct message message = {kind, getpid()};
    int error = socket_connect(fd, address_of_server(server->uuid, server->place, server->scope));
    if (!error) {
        message_send(fd, &message, sizeof message, NULL, 0);
        error = message_receive(fd, answer, sizeof *answer, NULL, timeout_ns);
    }
    /* An answer that is no status can only be a full server's refusal. */
    error = error == -EPROTO ? -EUSERS : error;
    close(fd);
    return error;
}

bool server_ask(struct found_server *server)
{
    int error = server_tell(server, MESSAGE_STATUS, &server->status, ANSWER_TIMEOUT_NS);
    if (error)
        server->status = (struct status){.state = error == -EUSERS ? REASON_LIMIT : REASON_TIMEOUT,
                                         .gpu.numa_node = -1};
    return !error || error == -ETIMEDOUT || error == -EAGAIN || error == -EUSERS;
}

const char *server_state(const struct found_server *server)
{
    enum reason state = reason_from_server(server->status.state);
    return state == REASON_NONE      ? "serving"
           : state == REASON_TIMEOUT ? "silent"
                                     : reason_rows[state].name;
}

int server_stop(const struct found_server *server)
{
    struct status none;
    bool answers = server->status.state != REASON_TIMEOUT;
    int error = server_tell(server, MESSAGE_STOP, &none, answers ? DRAIN_TIMEOUT_NS : 0);
    return error == -EPIPE || error == -ECONNREFUSED || error == -ECONNRESET ? 0 : error;
}

void servers_print_absence(const struct servers *servers, bool all)
{
    if (all)
        puts("No server is running.");
    else
        printf("No server is running in scope \"%s\".\n", settings_get()->scope);
    for (int i = 0; i < servers->other_count; i++) {
        fputs(i ? ", " : "Other scopes have servers, which --all includes: ", stdout);
        json_string(stdout, servers->other_scopes[i]);
    }
    if (servers->other_count)
        putchar('\n');
}

void servers_end_json(const struct servers *servers)
{
    fputs(", \"other_scopes\": [", stdout);
    for (int i = 0; i < servers->other_count; i++) {
        fputs(i ? ", " : "", stdout);
        json_string(stdout, servers->other_scopes[i]);
    }
    puts("]}");
}
