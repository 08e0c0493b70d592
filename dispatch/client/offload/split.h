/* Runs one level-3 call on several GPUs of one model, from one thread. A lane is one GPU's part in
 * the call: a context, and the tiles assigned to it. They are the tiles that a single GPU would
 * compute, so the result has the same bits. What a lane leaves undone goes to the others. */
#pragma once

#include "client/offload/context.h"

/* The host's memory bandwidth cannot feed more GPUs than this. */
enum { MAX_LANES = 8 };

/* Uses one lane for each context, and gives every context back with offload_return_context. The
 * outcome has a reason only if all the lanes have failed. */
struct outcome split_run(struct client_context *const *contexts, int count,
                         const struct offload_request *request);
