/* The life of a call on the server: requested, granted, ended. Only the engine calls these. */
#pragma once

#include "server/server.h"

/* Notices new and finished calls, and grants memory. Returns whether anything changed. */
bool calls_admit(int64_t now_ns);

/* Whether any client has begun or ended a call that calls_admit has not yet seen. */
bool calls_pending(void);

bool calls_have_express(void);

/* Ends a call early. The client finishes on the CPU, and may call again. */
void call_fail(struct client *client, enum reason reason);

/* Answers REASON_BUSY if the call is `queued` behind another, so that the client can give up, and
 * otherwise REASON_NONE. */
void call_announce(struct client *client, bool queued);

/* Fails the call, logs `why`, and marks the channel for closing. */
void client_drop(struct client *client, enum reason reason, const char *why);

/* Notifies each client that has `must_notify` set, with a futex wake if it sleeps. */
void calls_notify(void);

/* Drops the clients that have been silent in a call for BLASMUX_TIMEOUT, which frees their grants.
 * `elapsed_ns` is the time since the last use. */
void calls_drop_stalled(int64_t elapsed_ns);

/* Writes the backlog, the number of callers and the memory offer to the status page. */
void calls_publish(int64_t now_ns);
