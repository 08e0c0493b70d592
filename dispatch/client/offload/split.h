/* Runs one level-3 call on several GPUs of one model, from one thread. Each GPU is a lane, and gets
 * some of the call's own tiles, so the bits are those that one GPU would give. What a lane leaves
 * undone goes to the others. */
#pragma once

#include "client/offload/context.h"

/* The host's memory feeds no more than this. */
enum { MAX_LANES = 8 };

/* Concludes every context. The outcome has a reason only if all the lanes have failed. */
struct outcome split_run(struct client_context *const *contexts, int count,
                         const struct offload_request *request);
