/* This user's running servers, found by their addresses. */
#pragma once

#include "protocol/message.h"

struct found_server {
    char uuid[UUID_BYTES];
    int place; /* which of the GPU's addresses it has; a silent server's successor takes the next */
    char scope[SCOPE_BYTES];
    struct status status; /* after server_ask */
};

struct servers {
    struct found_server *list;
    int count;
    char (*other_scopes)[SCOPE_BYTES];
    int other_count;
};

/* Lists the servers of the current scope, or with `all` those of every scope. */
struct servers servers_find(bool all);
void servers_free(struct servers *servers);

/* Fills in the status. Returns false if the server has gone. One that does not answer gets the
 * state REASON_TIMEOUT. */
bool server_ask(struct found_server *server);
const char *server_state(const struct found_server *server);

/* Returns 0 once the server has ended. */
int server_stop(const struct found_server *server);

/* Says that no server runs in this scope, and names the other scopes that have servers. */
void servers_print_absence(const struct servers *servers, bool all);

/* Prints "other_scopes" as the last member of a JSON object, and closes the object. */
void servers_end_json(const struct servers *servers);
