/* A second client, which fills the device's memory so that the next call is queued and replanned.
 */
#pragma once

#include "tests/interleave/control.h"

/* Returns once it has its memory. It lets go when `rival_is_held` is cleared, or after 40 ms. */
void rival_start(struct control *control);
void rival_end(struct control *control);
