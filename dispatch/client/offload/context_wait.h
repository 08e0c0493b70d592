/* Gets a context for a call that is to run on the GPU, however long a server takes to start. */
#pragma once

#include "client/offload/contexts.h"

/* Returns a free context whose GPU suits this thread. Returns NULL if there is none, or if other
 * threads are queued for one. Never waits. */
struct client_context *context_try_acquire(void);

/* Takes a free context, opens a new one, or waits in FIFO order for another thread to return one.
 * Returns REASON_NONE and sets *context, or returns why there is no context. */
enum reason context_acquire(struct client_context **context);

/* The same on a given GPU, which need not be visible to this process. It bypasses the wait
 * queue. */
enum reason context_acquire_on(const struct gpu *gpu, struct client_context **context);
