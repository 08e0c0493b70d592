/* Chooses the GPUs that share one level-3 call. Each is a lane: see offload/split.h. */
#pragma once

#include "client/offload/split.h"
#include "client/route/decision.h"

/* Fills `lanes` with contexts, and returns how many the caller then holds. On entry it holds
 * lanes[0], which may be given back and replaced. Only a call of METHOD_FORCED waits for further
 * servers to start. */
int lanes_gather(struct client_context *lanes[MAX_LANES], const struct decision *decision);
