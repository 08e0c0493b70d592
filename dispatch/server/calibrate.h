/* Measures the link and the kernels, so that clients can judge this GPU as it is. */
#pragma once

#include "protocol/gpu.h"
#include "protocol/wire.h"

/* Fills `rates`, and leaves every stream's mark at 0. Returns 0 or -errno: -ETIMEDOUT if the device
 * hangs. */
int calibrate(struct rates *rates, const struct gpu *gpu);
