/* LAPACK's operations, each made of kernels and a check of their result. They are written once, for
 * every device. */
#pragma once

#include "server/device/sequence.h"

/* Runs or measures any operation that is not tiled. One that has a count sets it in the call. */
void driver_run(struct sequence *sequence, struct call *call);
