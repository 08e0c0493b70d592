/* first_solve ORDER: solves one symmetric eigenproblem. Prints when the call returned, in seconds
 * on the monotonic clock, so that a timing can leave out the process's exit. Then prints the least
 * eigenvalue. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "bench/first_solve/solve.h"

enum { MOST_ORDER = 20000 };

int main(int argc, char **argv)
{
    size_t order = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    double *a = order > 0 && order <= MOST_ORDER ? calloc(order * (order + 1), sizeof *a) : NULL;
    if (!a) {
        fputs("usage: first_solve ORDER, with an order up to 20000 that fits in memory\n", stderr);
        return EXIT_FAILURE;
    }
    double *values = a + order * order;
    srand48(1);
    for (size_t column = 0; column < order; column++)
        for (size_t row = column; row < order; row++)
            a[column * order + row] = drand48() - 0.5;
    eigenproblem_solve((int)order, a, values);
    printf("returned %.6f\n", (double)clock_now_ns() / 1e9);
    printf("result %.17g\n", values[0]);
    free(a);
    return EXIT_SUCCESS;
}
