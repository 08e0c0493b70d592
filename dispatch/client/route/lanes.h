/* Chooses the GPUs that share one level-3 call. */
#pragma once

#include "client/offload/split.h"
#include "client/route/decision.h"

/* Starts from lanes[0], which the caller holds, and may put another context in its place. Returns
 * how many it holds now. Only a call that was not weighed waits for further servers to start. */
int lanes_gather(struct client_context *lanes[MAX_LANES], const struct decision *decision);
