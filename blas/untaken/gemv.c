/* gemv: y = alpha * op(A) * x + beta * y. It is timed, and never offloaded. */
#include "blas/untaken/untaken.h"

#define GEMV(...) UNTAKEN(UNTAKEN_GEMV, FORTRAN, __VA_ARGS__)
GEMV(F32, sgemv_, sgemv_64_, scipy_sgemv_, scipy_sgemv_64_)
GEMV(F64, dgemv_, dgemv_64_, scipy_dgemv_, scipy_dgemv_64_)
GEMV(C32, cgemv_, cgemv_64_, scipy_cgemv_, scipy_cgemv_64_)
GEMV(C64, zgemv_, zgemv_64_, scipy_zgemv_, scipy_zgemv_64_)

#define CBLAS_GEMV(...) UNTAKEN(UNTAKEN_GEMV, CBLAS, __VA_ARGS__)
CBLAS_GEMV(F32, cblas_sgemv, cblas_sgemv64_, scipy_cblas_sgemv, scipy_cblas_sgemv64_)
CBLAS_GEMV(F64, cblas_dgemv, cblas_dgemv64_, scipy_cblas_dgemv, scipy_cblas_dgemv64_)
CBLAS_GEMV(C32, cblas_cgemv, cblas_cgemv64_, scipy_cblas_cgemv, scipy_cblas_cgemv64_)
CBLAS_GEMV(C64, cblas_zgemv, cblas_zgemv64_, scipy_cblas_zgemv, scipy_cblas_zgemv64_)
