/* How long the device needs for a call, from the rates that its server measured. */
#pragma once

#include "protocol/wire.h"
#include "routines/call.h"

/* The time of the call's kernels, with nothing else on the device. */
double cost_kernel_ns(const struct rates *rates, const struct call *call);

/* The device time that the call takes away from other calls that keep the GPU busy. For a LAPACK
 * call that is less than cost_kernel_ns, since several overlap. */
double cost_shared_kernel_ns(const struct rates *rates, const struct call *call);

/* The time of the transfers, with uploads and downloads overlapping as far as they can. */
double cost_link_ns(const struct rates *rates, double upload_bytes, double download_bytes);
