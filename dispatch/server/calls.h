/* The life of a call on the server: requested, granted, ended. Only the engine calls these. */
#pragma once

#include "server/server.h"

/* Notices new and finished calls, and grants memory. Returns whether anything changed. */
bool calls_admit(int64_t now_ns);

/* Whether any client has written something that calls_admit has not seen. */
bool calls_pending(void);

bool calls_have_express(void);

/* Ends a call early. The client finishes on the CPU, and may call again. */
void call_fail(struct client *client, enum reason reason);

/* Tells the client whether its call now waits for another's, so that it can give up. */
void call_announce(struct client *client, bool queued);

/* Ends the call and the channel. */
void client_drop(struct client *client, enum reason reason, const char *why);

/* Wakes the clients that have news and sleep. */
void calls_notify(void);

/* Takes back what stalled clients hold. */
void calls_drop_stalled(int64_t elapsed_ns);

/* Brings the status page up to date. */
void calls_publish(int64_t now_ns);
