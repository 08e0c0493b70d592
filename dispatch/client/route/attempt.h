/* Runs a call that decision_make has sent to the GPU: gets a context, offloads, and retries. */
#pragma once

#include "client/route/decision.h"

/* Waits for a server, and after a fault tries the next server. If the outcome is not `committed`,
 * nothing was written. If it is `committed` and has a reason, the CPU has computed the
 * remainder. */
struct outcome attempt_plain(struct decision *decision);

/* Like attempt_plain, for a call whose operands lie in a pool. A failed offload may have
 * overwritten them, so a retry needs them gathered again. Sets *again if the caller should gather
 * them and call once more. */
struct outcome attempt_pooled(struct decision *decision, bool *again);
