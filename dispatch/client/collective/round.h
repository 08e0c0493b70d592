/* Takes a call that is put to the vote as far as the GPU and back. */
#pragma once

#include "client/collective/leader.h"

/* All ranks call this, and get the same reason. It plays a further round after each failure that a
 * new server may cure. With a reason, nothing of the caller's has been written. */
enum reason round_repeat(struct collective *collective, struct leader *leader);
