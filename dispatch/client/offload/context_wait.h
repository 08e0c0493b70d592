/* Gets a context for a call that is to run on the GPU, however long a server takes to start. */
#pragma once

#include "client/offload/contexts.h"

/* A free context whose GPU suits this thread, or NULL, also if other threads wait for one. Never
 * waits. */
struct client_context *context_take(void);

/* Takes or opens a context, or waits in turn for another thread's. */
enum reason context_demand(struct client_context **context);

/* The same on one GPU, which this process need not see. */
enum reason context_demand_on(const struct gpu *gpu, struct client_context **context);
