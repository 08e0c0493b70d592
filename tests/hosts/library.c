/* A program's private BLAS, for untransposed operands. Its xerbla_ prints NAME, which shows a test
 * which build a call has reached. */
#include <math.h>
#include <stdio.h>

#include "tests/hosts/conventions.h"

#ifndef NAME
#define NAME "plain"
#endif

void xerbla_(const char *name, size position, uint64_t length)
{
    printf(NAME ": %.*s %d\n", (int)length, name, (int)*position);
}

double ddot_(size n, const double *x, size incx, const double *y, size incy)
{
    double sum = 0;
    for (int64_t i = 0; i < *n; i++)
        sum += x[i * *incx] * y[i * *incy];
    return sum;
}

single_result sdot_(size n, const float *x, size incx, const float *y, size incy)
{
    float sum = 0;
    for (int64_t i = 0; i < *n; i++)
        sum += x[i * *incx] * y[i * *incy];
    return sum;
}

static double complex conjugate_dot(size n, const double complex *x, size incx,
                                    const double complex *y, size incy)
{
    double complex sum = 0;
    for (int64_t i = 0; i < *n; i++)
        sum += conj(x[i * *incx]) * y[i * *incy];
    return sum;
}

#ifdef F2C
void zdotc_(double complex *sum, size n, const double complex *x, size incx,
            const double complex *y, size incy)
{
    *sum = conjugate_dot(n, x, incx, y, incy);
}
#else
double complex zdotc_(size n, const double complex *x, size incx, const double complex *y,
                      size incy)
{
    return conjugate_dot(n, x, incx, y, incy);
}
#endif

void dgemm_(const char *trans_a, const char *trans_b, size m, size n, size k, const double *alpha,
            const double *a, size lda, const double *b, size ldb, const double *beta, double *c,
            size ldc)
{
    if (*trans_a != 'N' || *trans_b != 'N' || *m < 0) {
        xerbla_("DGEMM", &(integer){*m < 0 ? 3 : 1}, 5);
        return;
    }
    for (int64_t col = 0; col < *n; col++) {
        for (int64_t row = 0; row < *m; row++) {
            double sum = 0;
            for (int64_t i = 0; i < *k; i++)
                sum += a[row + i * *lda] * b[i + col * *ldb];
            c[row + col * *ldc] = *alpha * sum + (*beta != 0 ? *beta * c[row + col * *ldc] : 0);
        }
    }
}

void cblas_dgemm(int layout, int trans_a, int trans_b, integer m, integer n, integer k,
                 double alpha, const double *a, integer lda, const double *b, integer ldb,
                 double beta, double *c, integer ldc)
{
    dgemm_(layout == 102 && trans_a == 111 ? "N" : "?", trans_b == 111 ? "N" : "?", &m, &n, &k,
           &alpha, a, &lda, b, &ldb, &beta, c, &ldc);
}

void dgetrf_(size m, size n, double *a, size lda, integer *pivots, integer *info)
{
    int64_t ld = *lda;
    for (int64_t j = 0; j < *m && j < *n; j++) {
        int64_t best = j;
        for (int64_t i = j; i < *m; i++)
            best = fabs(a[i + j * ld]) > fabs(a[best + j * ld]) ? i : best;
        pivots[j] = (integer)best + 1;
        for (int64_t col = 0; col < *n; col++) {
            double held = a[j + col * ld];
            a[j + col * ld] = a[best + col * ld];
            a[best + col * ld] = held;
        }
        for (int64_t i = j + 1; i < *m; i++) {
            a[i + j * ld] /= a[j + j * ld];
            for (int64_t col = j + 1; col < *n; col++)
                a[i + col * ld] -= a[i + j * ld] * a[j + col * ld];
        }
    }
    *info = 0;
}
