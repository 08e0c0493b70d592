/* Calls a BLAS in the ways that programs do. Each function returns 0 if its results are right. With
 * IN_CONSTRUCTOR in the environment, a thread makes the calls while the constructor waits. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/hosts/conventions.h"

#pragma GCC visibility push(default)
int plugin_small(void), plugin_large(void), plugin_pointer(void), plugin_misuse(void);
double plugin_jump(const double *x);
#pragma GCC visibility pop

enum { ORDER = 48 };

/* Each integer is followed by -1, so a 32-bit one that is read as 64 bits is negative. */
static const integer sizes[] = {1, -1, 2, -1, ORDER, -1};
static const size one = &sizes[0], two = &sizes[2], order = &sizes[4];
static const double unit = 1, nought = 0, matrix[] = {1, 2, 3, 4};

int plugin_small(void)
{
    const float x[] = {1, 2};
    const double complex z[] = {1 + 2 * I, 3};
    const double complex w[] = {2, I};
    double c[4] = {0};
    double complex dot = 0;
    dgemm_("N", "N", two, two, two, &unit, matrix, two, matrix, two, &nought, c, two);
    cblas_dgemm(102, 111, 111, 2, 2, 2, 3, matrix, 2, matrix, 2, 5, c, 2);
#ifdef F2C
    zdotc_(&dot, two, z, one, w, one);
#else
    dot = zdotc_(two, z, one, w, one);
#endif
    return c[3] != 8 * 22 || sdot_(two, x, one, x, one) != 5 || dot != 2 - I;
}

/* Two products and an LU of the matrix that reverses the rows. */
int plugin_large(void)
{
    static double a[ORDER * ORDER];
    static double c[ORDER * ORDER];
    integer pivots[ORDER + 1];
    integer info[] = {-1, -1};
    for (int i = 0; i < ORDER * ORDER; i++)
        a[i] = i % ORDER + i / ORDER == ORDER - 1;
    dgemm_("N", "N", order, order, order, &unit, a, order, a, order, &nought, c, order);
    cblas_dgemm(102, 111, 111, ORDER, ORDER, ORDER, 2, a, ORDER, a, ORDER, 1, c, ORDER);
    pivots[ORDER] = -1;
    dgetrf_(order, order, a, order, pivots, info);
    int wrong = info[0] != 0 || info[1] != -1 || pivots[ORDER] != -1;
    for (int i = 0; i < ORDER; i++)
        wrong |= c[i + i * ORDER] != 3 || pivots[i] != (i < ORDER / 2 ? ORDER - i : i + 1);
    return wrong;
}

#ifdef HANDLER
void xerbla_(const char *name, size position, uint64_t length)
{
    (void)length;
    printf("plugin: %.5s %d\n", name, (int)*position);
}
#endif

#ifndef NO_POINTER /* taking sdot_'s address makes the loader bind it at load time */
/* As PBLAS does, this copies a routine's address before the routine's first call. */
int plugin_pointer(void)
{
    static single_result (*volatile kept)(size, const float *, size, const float *, size);
    const float x[] = {1, 2};
    kept = kept ? kept : sdot_;
    return kept(two, x, one, x, one) != 5;
}
#endif

/* As scipy's wrappers do, this makes a tail call, so ddot_'s return address is not in the
 * plugin. */
double plugin_jump(const double *x)
{
    return ddot_(two, x, one, x, one);
}

int plugin_misuse(void)
{
    double c[4] = {0};
    dgemm_("N", "N", &sizes[1], two, two, &unit, matrix, two, matrix, two, &nought, c, two);
    return c[0] != 0;
}

static void *small_require(void *unused)
{
    if (plugin_small())
        abort();
    return unused;
}

__attribute__((constructor)) static void thread_await(void)
{
    pthread_t thread;
    if (getenv("IN_CONSTRUCTOR") &&
        (pthread_create(&thread, NULL, small_require, NULL) || pthread_join(thread, NULL)))
        abort();
}
