/* Calls BLAS from its constructor and from its destructor. */
#include <stdlib.h>

void cblas_dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int,
                 double, double *, int);
double cblas_ddot(int, const double *, int, const double *, int);

__attribute__((constructor)) __attribute__((destructor)) static void product_check(void)
{
    const double a[] = {1, 2, 3, 4};
    double c[4] = {0};
    cblas_dgemm(102, 111, 111, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
    if (c[3] != 22 || cblas_ddot(4, c, 1, a, 1) != 160)
        abort();
}
