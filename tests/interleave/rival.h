/* The rival is a second client that fills the device's memory, so that the call under test is
 * queued and planned again. */
#pragma once

#include "tests/interleave/control.h"

/* Returns once the rival has its grant. The rival finishes its call when `rival_is_held` is
 * cleared, or after 40 ms. */
void rival_start(struct control *control);
void rival_end(struct control *control);
