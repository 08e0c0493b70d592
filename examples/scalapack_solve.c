/* Solves a dense system with ScaLAPACK's pdgesv. blasmux gathers the ranks' blocks, and solves the
 * system in one call on the GPU. Either run the program unchanged:
 *
 *   mpicc scalapack_solve.c -lscalapack-openmpi -lm -o scalapack_solve
 *   blasmux run -- mpirun ./scalapack_solve [N [BLOCK]]
 *
 * or link blasmux before ScaLAPACK:
 *
 *   mpicc scalapack_solve.c $(pkg-config --libs blasmux-scalapack) -lscalapack-openmpi -lm */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void Cblacs_pinfo(int *rank, int *ranks);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
int numroc_(const int *n, const int *block, const int *place, const int *first, const int *places);
void pdgesv_(const int *n, const int *nrhs, double *a, const int *ia, const int *ja,
             const int *a_layout, int *pivots, double *b, const int *ib, const int *jb,
             const int *b_layout, int *info);

/* A pseudo-random element of A: a hash of its global position, so all ranks agree on it. */
static double element(long row, long col)
{
    unsigned long bits = (unsigned long)(row * 1000003 + col + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    return (double)(bits >> 40) / (1 << 24) - 0.5;
}

/* The global row or column of a local one, in the block-cyclic layout. `place` is this process's
 * coordinate among the `places` process rows or columns. */
static long global_index(long local, int block, int place, int places)
{
    return (local / block * places + place) * block + local % block;
}

int main(int argc, char **argv)
{
    const int zero = 0;
    const int one = 1;
    const int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 8000;
    const int block = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 256;
    int rank = 0;
    int ranks = 0;
    int context = 0;
    int grid[2] = {0, 0};
    int place[2] = {0, 0};
    MPI_Init(&argc, &argv);
    if (n < 1 || block < 1)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    Cblacs_pinfo(&rank, &ranks);
    MPI_Dims_create(ranks, 2, grid);
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "Row", grid[1], grid[0]);
    Cblacs_gridinfo(context, &grid[0], &grid[1], &place[0], &place[1]);

    long rows = numroc_(&n, &block, &place[0], &zero, &grid[0]);
    long cols = numroc_(&n, &block, &place[1], &zero, &grid[1]);
    int *pivots = calloc((size_t)(rows + block), sizeof *pivots);
    double *a = pivots ? calloc((size_t)(rows * (cols + 1) + 1), sizeof *a) : NULL;
    if (!a) {
        free(pivots);
        return MPI_Abort(MPI_COMM_WORLD, 2);
    }
    /* The right-hand side is A's last column, so the solution is the last unit vector. */
    double *b = a + rows * cols;
    for (long j = 0; j <= cols; j++)
        for (long i = 0; i < rows; i++)
            a[i + j * rows] = element(global_index(i, block, place[0], grid[0]),
                                      j < cols ? global_index(j, block, place[1], grid[1]) : n - 1);

    int ld = rows ? (int)rows : 1;
    int info = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    pdgesv_(&n, &one, a, &one, &one, (int[]){1, context, n, n, block, block, 0, 0, ld}, pivots, b,
            &one, &one, (int[]){1, context, n, 1, block, block, 0, 0, ld}, &info);
    seconds += MPI_Wtime();
    int errors = info != 0;
    for (long i = 0; i < rows && place[1] == 0; i++)
        errors += !(fabs(b[i] - (global_index(i, block, place[0], grid[0]) == n - 1)) < 1e-6);
    MPI_Allreduce(MPI_IN_PLACE, &errors, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks, n = %d: solved in %.3f s, and the result is %s\n", ranks, n, seconds,
               errors ? "WRONG" : "right");
    free(a);
    free(pivots);
    MPI_Finalize();
    return errors != 0;
}
