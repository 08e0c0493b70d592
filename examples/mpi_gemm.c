/* Every rank multiplies two matrices again and again. It is a plain MPI and BLAS program, and
 * knows nothing of blasmux.
 *
 *   mpicc mpi_gemm.c -lblas -o mpi_gemm
 *   blasmux run -- mpirun ./mpi_gemm [N [SECONDS]] */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void dgemm_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);

/* Recomputes the antidiagonal of C = A * B without BLAS. Returns how many elements differ. */
static int errors_count(size_t n, const double *a, const double *b, const double *c)
{
    int errors = 0;
    for (size_t i = 0; i < n; i++) {
        double sum = 0;
        for (size_t l = 0; l < n; l++)
            sum += a[i + l * n] * b[l + (n - 1 - i) * n];
        errors += !(fabs(c[i + (n - 1 - i) * n] - sum) < 1e-9);
    }
    return errors;
}

/* Repeats C = A * B for `seconds`, and returns the rate in GF/s. */
static double multiply_for(double seconds, int n, double *a, const double *b, double *c)
{
    const double one = 1;
    const double zero = 0;
    int calls = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    do {
        a[0] = ++calls % 3;
        dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &zero, c, &n);
    } while (MPI_Wtime() - start < seconds);
    return 2e-9 * n * n * n * calls / (MPI_Wtime() - start);
}

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 2048;
    double seconds = argc > 2 ? strtod(argv[2], NULL) : 2;
    size_t count = (size_t)n * (size_t)n;
    double *a = n > 0 ? calloc(3 * count, sizeof *a) : NULL;
    if (!a) {
        fputs("N must be positive, and three such matrices must fit in memory\n", stderr);
        return MPI_Abort(MPI_COMM_WORLD, 2);
    }
    for (size_t i = 0; i < 2 * count; i++)
        a[i] = (double)((i * i + (size_t)rank) % 1009) / 1009 - 0.5;

    multiply_for(seconds, n, a, a + count, a + 2 * count); /* untimed, to warm up */
    double rate = multiply_for(seconds, n, a, a + count, a + 2 * count);
    int errors = errors_count((size_t)n, a, a + count, a + 2 * count);
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &errors, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks, n = %d: %.0f GF/s, and the result is %s\n", ranks, n, rate,
               errors ? "WRONG" : "right");
    free(a);
    MPI_Finalize();
    return errors != 0;
}
