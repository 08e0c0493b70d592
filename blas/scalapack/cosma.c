/* COSMA's products, which take PBLAS's arguments. It has a C and a Fortran spelling of each. */
#include "blas/scalapack/entry.h"

SCALAPACK(cosma_psgemm, POOLED_COSMA_GEMM, F32, 19)
SCALAPACK(cosma_pdgemm, POOLED_COSMA_GEMM, F64, 19)
SCALAPACK(cosma_pcgemm, POOLED_COSMA_GEMM, C32, 19)
SCALAPACK(cosma_pzgemm, POOLED_COSMA_GEMM, C64, 19)

SCALAPACK(cosma_psgemm_, POOLED_COSMA_GEMM, F32, 19)
SCALAPACK(cosma_pdgemm_, POOLED_COSMA_GEMM, F64, 19)
SCALAPACK(cosma_pcgemm_, POOLED_COSMA_GEMM, C32, 19)
SCALAPACK(cosma_pzgemm_, POOLED_COSMA_GEMM, C64, 19)
