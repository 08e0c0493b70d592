/* collective ROUTINE:ORDER...: times ScaLAPACK's and ELPA's routines on a grid of all ranks,
 * with blocks of 64. Prints a line of JSON for each: the time of every call, a norm of the result,
 * and its route. */
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"

typedef const int *in;
#define MATRIX double *, in, in, in

void Cblacs_pinfo(int *rank, int *ranks);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_barrier(int context, const char *scope);
void Cblacs_exit(int goes_on);
void Cdgsum2d(int context, const char *scope, const char *topology, int m, int n, double *a, int ld,
              int row, int col);
int numroc_(in n, in block, in place, in first, in places);
void pdgemm_(const char *, const char *, in, in, in, const double *, MATRIX, MATRIX, const double *,
             MATRIX);
void pdpotrf_(const char *, in, MATRIX, int *, size_t);
void pdgesv_(in, in, MATRIX, int *, MATRIX, int *);
void pdsyevd_(const char *, const char *, in, MATRIX, double *, MATRIX, double *, in, int *, in,
              int *, size_t, size_t);

void blacs_get_(in context, in what, int *value);
int elpa_init(int api_version);
void *elpa_allocate(int *error);
int elpa_setup(void *handle);
void elpa_deallocate(void *handle, int *error);
void elpa_set_integer(void *handle, const char *name, int value, int *error);
void elpa_eigenvalues_a_h_a_d(void *handle, double *a, double *values, int *error);
void elpa_eigenvectors_a_h_a_d(void *handle, double *a, double *values, double *q, int *error);

enum { ELPA_API_VERSION = 20211125, BLACS_COMMUNICATOR = 10 };
enum { BLOCK = 64, LEAST_CALLS = 4, MOST_CALLS = 41 };
/* Without blasmux, a call that takes longer than this is not repeated. */
#define LONG_SECONDS 1.5
/* Calls are repeated until those after the first have taken this long, within LEAST_CALLS and
 * MOST_CALLS. */
#define ENOUGH_SECONDS 0.25

static const int zero = 0, one = 1;
static int context, rank, ranks, grid[2], place[2];

struct problem {
    int n, descriptor[9];
    int64_t rows, cols;
    double *a, *b, *c, *values, *work;
    int *integers;
    int work_length, integers_length, info;
};

#define WHOLE(array) p->array, &one, &one, p->descriptor

static void gemm_run(struct problem *p)
{
    pdgemm_("N", "N", &p->n, &p->n, &p->n, &(double){1}, WHOLE(a), WHOLE(b), &(double){0},
            WHOLE(c));
}

static void potrf_run(struct problem *p)
{
    pdpotrf_("L", &p->n, WHOLE(c), &p->info, 1);
}

static void gesv_run(struct problem *p)
{
    pdgesv_(&p->n, &one, WHOLE(a), p->integers, WHOLE(c), &p->info);
}

static void syevd_run(struct problem *p)
{
    pdsyevd_("V", "L", &p->n, WHOLE(a), p->values, WHOLE(c), p->work, &p->work_length, p->integers,
             &p->integers_length, &p->info, 1, 1);
}

/* Makes a new ELPA object for each call, as CP2K does. The environment variable ELPA_DEFAULT_solver
 * chooses ELPA's method. */
static void elpa_run(struct problem *p, bool has_vectors)
{
    int communicator = 0;
    blacs_get_(&context, &(int){BLACS_COMMUNICATOR}, &communicator);
    const struct {
        const char *name;
        int value;
    } options[] = {{"na", p->n},
                   {"nev", p->n},
                   {"nblk", BLOCK},
                   {"local_nrows", (int)p->rows},
                   {"local_ncols", (int)p->cols},
                   {"mpi_comm_parent", communicator},
                   {"process_row", place[0]},
                   {"process_col", place[1]}};
    void *handle = elpa_allocate(&p->info);
    for (int i = 0; i < LENGTH(options); i++)
        elpa_set_integer(handle, options[i].name, options[i].value, &p->info);
    if (elpa_setup(handle))
        abort();
    if (has_vectors)
        elpa_eigenvectors_a_h_a_d(handle, p->a, p->values, p->c, &p->info);
    else
        elpa_eigenvalues_a_h_a_d(handle, p->a, p->values, &p->info);
    elpa_deallocate(handle, &(int){0});
}

static void elpa_values_run(struct problem *p)
{
    elpa_run(p, false);
}

static void elpa_vectors_run(struct problem *p)
{
    elpa_run(p, true);
}

static const struct routine {
    const char *name;
    void (*run)(struct problem *problem);
    bool definite;
} routines[] = {{"pdgemm", gemm_run},
                {"pdpotrf", potrf_run, true},
                {"pdgesv", gesv_run},
                {"pdsyevd", syevd_run},
                {"elpa_deigenvalues", elpa_values_run},
                {"elpa_deigenvectors", elpa_vectors_run}};

static void *zeros(int64_t count)
{
    void *memory = calloc((size_t)count + 1, sizeof(double));
    if (!memory)
        abort();
    return memory;
}

static double grid_sum(double value)
{
    Cdgsum2d(context, "A", " ", 1, 1, &value, 1, -1, -1);
    return value;
}

/* Returns the global index of this rank's local row (`dimension` 0) or column (1). */
static int64_t index_of(int64_t local, int dimension)
{
    return local % BLOCK + (local / BLOCK * grid[dimension] + place[dimension]) * BLOCK;
}

/* Fills B with a symmetric pseudo-random matrix. row_measure copies it to A and C before each
 * call. */
static struct problem problem_make(int n, bool definite)
{
    struct problem p = {n, .rows = numroc_(&n, &(int){BLOCK}, &place[0], &zero, &grid[0]),
                        .cols = numroc_(&n, &(int){BLOCK}, &place[1], &zero, &grid[1])};
    memcpy(p.descriptor, (int[]){1, context, n, n, BLOCK, BLOCK, 0, 0, (int)max64(p.rows, 1)},
           sizeof p.descriptor);
    p.a = zeros(p.rows * p.cols);
    p.b = zeros(p.rows * p.cols);
    p.c = zeros(p.rows * p.cols);
    p.values = zeros(n);
    /* More than pdsyevd asks for: with exactly that much, ScaLAPACK 2.2.1 can go wrong. */
    p.work_length = (int)(3 * (p.rows + 2 * BLOCK) * (p.cols + 2 * BLOCK) + 16 * (int64_t)n);
    p.work = zeros(p.work_length);
    p.integers_length = 8 * (n + ranks + BLOCK);
    p.integers = zeros(p.integers_length);
    for (int64_t at = 0; at < p.rows * p.cols; at++) {
        int64_t row = index_of(at % p.rows, 0);
        int64_t col = index_of(at / p.rows, 1);
        double noise = 1e4 * sin((double)(max64(row, col) * n + min64(row, col)));
        p.b[at] = noise - round(noise) + (definite && row == col ? n : 0);
    }
    return p;
}

/* Returns a sum of magnitudes, by which contenders' results are compared. It is taken over the
 * eigenvalues if there are any, since the vectors' signs are arbitrary, and otherwise over C. */
static double result_norm(const struct problem *p)
{
    double sum = 0;
    for (int i = 0; i < p->n; i++)
        sum += fabs(p->values[i]);
    for (int64_t at = 0; at < p->rows * p->cols && p->values[0] == 0; at++)
        sum += fabs(p->c[at]);
    return grid_sum(sum);
}

static void row_measure(const struct routine *routine, int n)
{
    union {
        void *address;
        const char *(*function)(void);
    } last_route = {dlsym(RTLD_DEFAULT, "blasmux_last_route")};
    struct problem p = problem_make(n, routine->definite);
    printf("{\"routine\": \"%s\", \"n\": %d, \"calls\": [", routine->name, n);
    double later_seconds = 0;
    for (int call = 0; call < LEAST_CALLS || (later_seconds < ENOUGH_SECONDS && call < MOST_CALLS);
         call++) {
        /* Every element changes, so that blasmux does not route the call as a repeat. The change is
         * too small to show in result_norm. */
        for (int64_t at = 0; at < p.rows * p.cols; at++)
            p.a[at] = p.c[at] = p.b[at] * (1 + call * 0x1p-40);
        Cblacs_barrier(context, "A");
        int64_t start_ns = clock_now_ns();
        routine->run(&p);
        Cblacs_barrier(context, "A");
        double seconds = grid_sum(rank ? 0 : (double)(clock_now_ns() - start_ns) / 1e9);
        printf("%s[%.6f, \"%s\"]", call ? ", " : "", seconds,
               last_route.address ? last_route.function() : "");
        later_seconds += call ? seconds : 0;
        if (!last_route.address && seconds > LONG_SECONDS)
            break;
    }
    printf("], \"info\": %d, \"norm\": %.17g}\n", p.info, result_norm(&p));
    fflush(stdout);
    void *arrays[] = {p.a, p.b, p.c, p.values, p.work, p.integers};
    for (int i = 0; i < LENGTH(arrays); i++)
        free(arrays[i]);
}

int main(int argc, char **argv)
{
    Cblacs_pinfo(&rank, &ranks);
    if ((rank && !freopen("/dev/null", "w", stdout)) || elpa_init(ELPA_API_VERSION))
        return 1;
    int rows = (int)sqrt(ranks);
    while (ranks % rows)
        rows--;
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "R", rows, ranks / rows);
    Cblacs_gridinfo(context, &grid[0], &grid[1], &place[0], &place[1]);
    for (int i = 1; i < argc; i++) {
        const char *name = strsep(&argv[i], ":");
        for (const struct routine *routine = routines; routine < routines + LENGTH(routines);
             routine++)
            if (argv[i] && strcmp(name, routine->name) == 0)
                row_measure(routine, (int)strtol(argv[i], NULL, 10));
    }
    Cblacs_exit(0);
    return 0;
}
