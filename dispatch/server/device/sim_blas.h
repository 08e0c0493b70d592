/* The level-3 kernels of the simulated device. Like cuBLAS's, they round differently from the CPU
 * library, and differently for each shape. So the bits show a test when a call has moved between
 * CPU and GPU, or changed its tiling. */
#pragma once

#include "routines/call.h"

/* Runs gemm, symm, hemm, trmm or trsm. `has_high_priority` changes the rounding too, since cuBLAS
 * chooses its kernel partly by the stream's workspace, which is smaller on the streams of high
 * priority. */
void sim_blas_run(const struct call *call, bool has_high_priority);
