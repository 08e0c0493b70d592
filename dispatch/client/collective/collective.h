/* What a front end calls once it has described a call. */
#pragma once

#include "client/collective/description.h"

/* Whether the call is too small for a vote. Its sizes must be complete. */
bool collective_is_small(const struct call *call);

/* Makes the call, pooled or by its library, and records it. `reason` is what the front end has
 * against it already, which must be the same on all ranks. */
void collective_run(struct collective *collective, enum reason reason);
