/* The prototypes of a small BLAS. WIDE gives it 64-bit integers, and F2C makes its functions return
 * results as f2c's do. */
#pragma once

#include <complex.h>
#include <stdint.h>

#ifdef WIDE
typedef int64_t integer;
#else
typedef int32_t integer;
#endif
typedef const integer *size;

#pragma GCC visibility push(default)
#ifdef F2C
typedef double single_result;
void zdotc_(double complex *sum, size n, const double complex *x, size incx,
            const double complex *y, size incy);
#else
typedef float single_result;
double complex zdotc_(size n, const double complex *x, size incx, const double complex *y,
                      size incy);
#endif
single_result sdot_(size n, const float *x, size incx, const float *y, size incy);
double ddot_(size n, const double *x, size incx, const double *y, size incy);
void dgemm_(const char *trans_a, const char *trans_b, size m, size n, size k, const double *alpha,
            const double *a, size lda, const double *b, size ldb, const double *beta, double *c,
            size ldc);
void cblas_dgemm(int layout, int trans_a, int trans_b, integer m, integer n, integer k,
                 double alpha, const double *a, integer lda, const double *b, integer ldb,
                 double beta, double *c, integer ldc);
void dgetrf_(size m, size n, double *a, size lda, integer *pivots, integer *info);
void xerbla_(const char *name, size position, uint64_t length);
#pragma GCC visibility pop
