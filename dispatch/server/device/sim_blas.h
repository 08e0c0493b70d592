/* The level-3 kernels of the simulated device. Like cuBLAS's, they round differently from the CPU
 * library, and differently for each shape. So a test sees when a call changes its side or tiling.
 */
#pragma once

#include "routines/call.h"

/* Takes gemm, symm, hemm, trmm and trsm. cuBLAS also chooses its kernel by the size of the stream's
 * workspace, which is smaller on the streams of high priority. */
void sim_blas_run(const struct call *call, bool has_high_priority);
