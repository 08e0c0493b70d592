/* The clients' channels. The listener calls these without the lock, since pinning is slow. */
#pragma once

#include "server/server.h"

/* Makes a client and its channel. On success, *fd is the channel's memfd, for the caller to send
 * and close. */
enum reason client_attach(const struct message *message, struct client **client, int *fd);

/* Frees a client that is gone, unless the device still works for it. Returns whether it did. */
bool client_retire(struct client *client);
