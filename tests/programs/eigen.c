/* eigen [ORDER]: prints where a fixed eigenproblem ran, and a hash of its eigenvectors' bits. */
#include <stdio.h>
#include <stdlib.h>

#include "blasmux.h"
#include "tests/support/problem.h"

void dsyevd_(const char *, const char *, const int *, double *, const int *, double *, double *,
             const int *, int *, const int *, int *);

enum { LARGEST = 800, LENGTH = 1 + 6 * LARGEST + 2 * LARGEST * LARGEST };

int main(int argc, char **argv)
{
    static double a[LARGEST * LARGEST];
    static double eigenvalues[LARGEST];
    static double work[LENGTH];
    static int integer_work[LENGTH];
    const int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 200;
    if (n < 1 || n > LARGEST)
        return 2;
    int info = 0;
    for (int i = 0; i < n * n; i++)
        a[i] = drand48();
    dsyevd_("V", "L", &n, a, &n, eigenvalues, work, &(int){LENGTH}, integer_work, &(int){LENGTH},
            &info);
    printf("%s %lx\n", blasmux_last_route(), digest_add(0, a, (size_t)n * (size_t)n * sizeof *a));
    return info != 0;
}
