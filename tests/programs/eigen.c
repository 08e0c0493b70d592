/* Prints where a fixed eigenproblem ran, and a digest of its eigenvectors' bits. */
#include <stdio.h>

#include "blasmux.h"

void dsyevd_(const char *, const char *, const int *, double *, const int *, double *, double *,
             const int *, int *, const int *, int *);

enum { N = 200, LENGTH = 1 + 6 * N + 2 * N * N };

int main(void)
{
    static double a[N * N];
    static double eigenvalues[N];
    static double work[LENGTH];
    static int integer_work[LENGTH];
    int info = 0;
    for (int i = 0; i < N * N; i++)
        a[i] = i * 31 % 101;
    dsyevd_("V", "L", &(int){N}, a, &(int){N}, eigenvalues, work, &(int){LENGTH}, integer_work,
            &(int){LENGTH}, &info);
    unsigned long digest = 0;
    for (size_t i = 0; i < sizeof a; i++)
        digest = digest * 1000003 + ((const unsigned char *)a)[i];
    printf("%s %lx\n", blasmux_last_route(), digest);
    return info != 0;
}
