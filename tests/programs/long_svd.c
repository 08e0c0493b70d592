/* long_svd N: computes the SVD of a matrix of order N and rank N - 1, and prints where it ran. A
 * singular matrix takes the slow, bidiagonal method of server/device/square_svd.c. */
#include <stdio.h>
#include <stdlib.h>

#include "blasmux.h"

typedef void *p;
void dgesvd_(p, p, p, p, p, p, p, p, p, p, p, p, p, p);

int main(int argc, char **argv)
{
    int n = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 2;
    size_t count = (size_t)n * (size_t)n;
    double *a = calloc(2 * count + 6 * (size_t)n, sizeof *a);
    if (!a)
        return 2;
    unsigned seed = 1;
    for (size_t i = (size_t)n; i < count; i++)
        a[i] = rand_r(&seed) % 2001 - 1000;
    double *values = a + 2 * count;
    int info = 1;
    dgesvd_("O", "S", &n, &n, a, &n, values, NULL, &n, a + count, &n, values + n, &(int){5 * n},
            &info);
    puts(blasmux_last_route());
    int wrong = info || values[n - 1] > 1e-13 * values[0] || values[n - 2] < 1e-9 * values[0];
    free(a);
    return wrong;
}
