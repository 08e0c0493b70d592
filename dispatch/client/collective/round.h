/* A round: one attempt to pool a call, from the vote to the scatter of its results. */
#pragma once

#include "client/collective/leader.h"

/* Collective: all ranks get the same reason. It runs a further round after each failure that a new
 * server may cure. Unless it returns REASON_NONE, none of the caller's arrays has been written. */
enum reason round_repeat(struct collective *collective, struct leader *leader);
