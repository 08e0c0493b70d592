/* Runs one call on a context's server. The caller calls offload_begin, then offload_advance for as
 * long as it likes, and then offload_end. The caller also decides what follows a failure. */
#pragma once

#include "base/clock.h"
#include "client/offload/context.h"

/* A healthy server may have to wake up or wait for a core, so no call gives up on it sooner. */
#define TOLERATED_SILENCE_NS (20 * MILLISECOND)

/* Returns REASON_NONE, or why the call cannot begin. In that case offload_end must not be
 * called. */
enum reason offload_begin(struct client_context *context, const struct offload_request *request);

/* Does the work that is ready, or waits briefly if there is none. Returns false once the call has
 * finished or failed. The blocks of a tiled call are committed as they arrive. */
bool offload_advance(struct client_context *context);

/* Whether the last offload_advance found nothing to do. */
bool offload_is_waiting(const struct client_context *context);

bool offload_is_granted(const struct client_context *context);

/* May be called at any time. A call that is still under way ends with REASON_BUSY. A finished
 * LAPACK call is committed here, and an unfinished one leaves the caller's inputs as they were. */
struct outcome offload_end(struct client_context *context);

/* Begins the call, advances it until it has finished or failed, and ends it. */
struct outcome offload_run(struct client_context *context, const struct offload_request *request);

/* Gives the context back as healthy, stale or faulty, according to the outcome, and records the
 * GPU's success or fault. */
void offload_return_context(struct client_context *context, struct outcome outcome);
