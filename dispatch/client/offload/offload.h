/* Runs one call on the server of a context. Its caller begins it, advances it for as long as it
 * likes, and ends it. What follows a failure is the caller's to decide. */
#pragma once

#include "base/clock.h"
#include "client/offload/context.h"

/* A healthy server may have to wake or wait for a core, so no call gives up on it sooner. */
#define TOLERATED_SILENCE_NS (20 * MILLISECOND)

/* If it gives a reason, there is nothing to end. */
enum reason offload_begin(struct client_context *context, const struct offload_request *request);

/* Does what can be done, or waits a little. Returns false once the call has finished or failed.
 * The blocks of a tiled call are committed as they arrive. */
bool offload_advance(struct client_context *context);

/* Whether its last advance found nothing to do. */
bool offload_is_waiting(const struct client_context *context);

bool offload_is_granted(const struct client_context *context);

/* At any time. A call that is still under way ends as REASON_BUSY. A LAPACK call that has finished
 * is committed now; one that has not leaves the caller's memory as it was. */
struct outcome offload_end(struct client_context *context);

/* All of that, for a caller that has nothing to do in between. */
struct outcome offload_run(struct client_context *context, const struct offload_request *request);

/* Gives the context back, in the state that the outcome leaves it. */
void offload_conclude(struct client_context *context, struct outcome outcome);
