/* Sees a call through on the GPU, once it was decided to go there. */
#pragma once

#include "client/route/decision.h"

/* Waits for a server, and after a fault tries the next. If the outcome is not committed, nothing
 * was written. If it is committed and has a reason, the CPU has computed the rest. */
struct outcome attempt_plain(struct decision *decision);

/* The same for a call whose operands lie in a pool. A failure may have overwritten them, so the
 * next server can have the call only once they are gathered again. *again says whether to do that.
 */
struct outcome attempt_pooled(struct decision *decision, bool *again);
