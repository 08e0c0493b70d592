/* What a front end calls once it has described a call. */
#pragma once

#include "client/collective/description.h"

/* Whether the call is below COLLECTIVE_GATE, and so goes to its library without a vote.
 * call_complete_dimensions must have run. */
bool collective_is_small(const struct call *call);

/* Makes the call, pooled or by its library, and records it. A `reason` other than REASON_NONE
 * declines the call without a vote, and must be the same on all ranks. */
void collective_run(struct collective *collective, enum reason reason);
