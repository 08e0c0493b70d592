/* Runs one call on the server of a context, in four parts. Its caller advances it for as long as
 * it likes, and then commits it or aborts it. What follows a failure is the caller's to decide. */
#pragma once

#include "base/clock.h"
#include "client/offload/context.h"

/* A healthy server may have to wake or wait for a core, so no call gives up on it sooner. */
#define TOLERATED_SILENCE_NS (20 * MILLISECOND)

/* Plans the call. If it gives a reason, there is nothing to commit or abort. */
enum reason offload_begin(struct client_context *context, const struct offload_request *request);

/* Does what can be done, or waits a little. Returns false once the call has finished or failed.
 * The blocks of a tiled call are committed as they arrive. */
bool offload_advance(struct client_context *context);

/* Why it has failed, or REASON_NONE. */
enum reason offload_failure(const struct client_context *context);

/* Whether its last advance found nothing to do. */
bool offload_is_waiting(const struct client_context *context);

bool offload_is_granted(const struct client_context *context);

/* Withdraws a call that is to be aborted later. Returns whether it has written to C. */
bool offload_stop(struct client_context *context);

/* For a call that has finished: writes what is not yet in the caller's memory. */
struct outcome offload_commit(struct client_context *context);

/* At any time. If the outcome is not committed, the caller's memory is as it was. If it is,
 * `finish` was given each block of C that is left, and has to compute it from the call's inputs. */
struct outcome offload_abort(struct client_context *context,
                             void (*finish)(void *argument, const struct call *call,
                                            struct block block),
                             void *argument);

/* All four parts, for a caller that has nothing to do in between. */
struct outcome offload_run(struct client_context *context, const struct offload_request *request,
                           void (*finish)(void *argument, const struct call *call,
                                          struct block block),
                           void *argument);
