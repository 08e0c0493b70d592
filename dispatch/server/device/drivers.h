/* A driver computes one LAPACK operation from a device's kernels, and checks the result. The same
 * drivers serve the real and the simulated device.
 *
 * In their comments A^H is the conjugate transpose, ||x|| a 2-norm, |A| the matrix of magnitudes,
 * eps the type's machine epsilon, and W the random vectors of probe.h. */
#pragma once

#include "server/device/sequence.h"

/* Runs a LAPACK operation, or measures it in a dry run. Sets call->count if the operation has a
 * count. */
void driver_run(struct sequence *sequence, struct call *call);
