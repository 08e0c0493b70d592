/* mumps_laplace EDGE: solves Poisson's equation on a cubic grid with EDGE points along each edge,
 * by MUMPS's LU factorisation on all ranks. The result is the solution's mean. */
#include <dmumps_c.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { JOB_START = -1, JOB_END = -2, JOB_ANALYSE_FACTOR_SOLVE = 6 };
/* The index of ICNTL(14): MUMPS's manual counts from 1. */
enum { EXTRA_MEMORY_PERCENT = 14 - 1 };
/* MOST_EDGE keeps the number of points within an int. */
enum { MOST_EDGE = 1000, STENCIL_POINTS = 7 };

static _Noreturn void fail(const char *why)
{
    fprintf(stderr, "mumps_laplace: %s\n", why);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void job_run(DMUMPS_STRUC_C *solver, int job)
{
    solver->job = job;
    dmumps_c(solver);
    if (solver->infog[0] < 0)
        fail("MUMPS has failed");
}

static void entry_add(DMUMPS_STRUC_C *solver, int row, int column, double value)
{
    solver->irn[solver->nnz] = row + 1;
    solver->jcn[solver->nnz] = column + 1;
    solver->a[solver->nnz] = value;
    solver->nnz++;
}

/* The seven-point stencil, with a source of 1 at every point. */
static void system_make(DMUMPS_STRUC_C *solver, int edge)
{
    int points = edge * edge * edge;
    size_t most_entries = STENCIL_POINTS * (size_t)points;
    solver->n = points;
    solver->nnz = 0;
    solver->irn = calloc(most_entries, sizeof *solver->irn);
    solver->jcn = calloc(most_entries, sizeof *solver->jcn);
    solver->a = calloc(most_entries, sizeof *solver->a);
    solver->rhs = calloc((size_t)points, sizeof *solver->rhs);
    if (!solver->irn || !solver->jcn || !solver->a || !solver->rhs)
        fail("out of memory");
    for (int point = 0; point < points; point++) {
        solver->rhs[point] = 1;
        entry_add(solver, point, point, STENCIL_POINTS - 1);
        for (int stride = 1; stride < points; stride *= edge) {
            if (point / stride % edge > 0) {
                entry_add(solver, point, point - stride, -1);
                entry_add(solver, point - stride, point, -1);
            }
        }
    }
}

int main(int argc, char **argv)
{
    static DMUMPS_STRUC_C solver = {.par = 1, .sym = 0};
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long edge = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (edge < 2 || edge > MOST_EDGE)
        fail("give the grid's edge, from 2 to 1000");
    solver.comm_fortran = MPI_Comm_c2f(MPI_COMM_WORLD);
    job_run(&solver, JOB_START);
    solver.icntl[EXTRA_MEMORY_PERCENT] = 50;
    if (rank == 0)
        system_make(&solver, (int)edge);
    job_run(&solver, JOB_ANALYSE_FACTOR_SOLVE);
    if (rank == 0) {
        double total = 0;
        for (int point = 0; point < solver.n; point++)
            total += solver.rhs[point];
        printf("result %.17g\n", total / solver.n);
    }
    job_run(&solver, JOB_END);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
