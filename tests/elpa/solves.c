/* elpa_solves [KEY=VALUE...]: calls ELPA's C API under MPI on random grids, layouts and solvers.
 * It checks each result against ELPA's own, and each route, and prints "right" on every rank that
 * finds no fault. A generalised solver is called again with the factor that it has left in B, with
 * and without blasmux after each.
 *
 *   seed, rounds, grids, size   as in tests/scalapack/layouts.c
 *   only     routines to call, as in deigenvectors,zgeneralized_eigenvalues; otherwise all,
 *            in `types`, which are d and z unless it is given
 *   route    what blasmux_last_route must say, or "any"
 *   set      an option of ELPA's, and `to` its value. `lone=1` sets it on the last rank alone
 *   tune     1 to make the calls as a step of ELPA's autotuning, and again once that has ended
 *   spoil    indefinite, for such a B; or lower, for other numbers in its lower triangle */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/elpa/problem.h"
#include "tests/scalapack/job.h"

int elpa_init(int api_version);
void *elpa_allocate(int *error);
void elpa_deallocate(void *handle, int *error);
int elpa_setup(void *handle);
void elpa_set_integer(void *handle, const char *name, int value, int *error);
void *elpa_autotune_setup(void *handle, int level, int domain, int *error);
int elpa_autotune_step(void *handle, void *state, int *error);
void blacs_get_(const int *context, const int *what, int *value);
void Cblacs_gridexit(int context);
void Cblacs_abort(int context, int status);
void Cblacs_exit(int goes_on);

enum { API_VERSION = 20211125, TUNE_FAST = 1, TUNE_REAL = 1, BLACS_COMMUNICATOR = 10 };

static const char *const routines[] = {"eigenvalues", "eigenvectors", "generalized_eigenvalues",
                                       "generalized_eigenvectors"};

struct trial {
    struct problem problem;
    const char *routine;
    uint64_t seed;
    void *handle;
};

static void require(const struct trial *trial, const char *step, const char *fault)
{
    if (!fault)
        return;
    const struct problem *p = &trial->problem;
    printf("rank %d, %c%s, trial %llu, order %d, block %d, %d vectors, grid %d by %d, %s: %s\n",
           rank, p->type, trial->routine, (unsigned long long)trial->seed, p->order, p->block,
           p->vector_count, p->grid->size[0], p->grid->size[1], step, fault);
    fflush(stdout);
    Cblacs_abort(p->grid->context, 1);
}

static void option_set(const struct trial *trial, const char *name, int value)
{
    int error = 0;
    elpa_set_integer(trial->handle, name, value, &error);
    require(trial, name, error ? "ELPA refuses it" : NULL);
}

static void object_make(struct trial *trial)
{
    const struct problem *p = &trial->problem;
    int error = 0;
    int communicator = 0;
    blacs_get_(&p->grid->context, &(int){BLACS_COMMUNICATOR}, &communicator);
    trial->handle = elpa_allocate(&error);
    option_set(trial, "na", p->order);
    option_set(trial, "nev", p->vector_count);
    option_set(trial, "nblk", p->block);
    option_set(trial, "local_nrows", p->a.ld);
    option_set(trial, "local_ncols", p->a.local_cols);
    option_set(trial, "mpi_comm_parent", communicator);
    /* ELPA uses process_row and process_col only as keys that order the ranks. */
    option_set(trial, "process_row", p->grid->own[0] + random_between(0, 1));
    option_set(trial, "process_col", p->grid->own[1]);
    if (p->is_generalised)
        option_set(trial, "blacs_context", p->grid->context);
    require(trial, "setup", elpa_setup(trial->handle) ? "ELPA refuses it" : NULL);
    /* Cannon's algorithm, which also reads the zeros below B's factor, goes wrong in ELPA 2022.11
     * where the ranks' shares are uneven. */
    int rows = p->grid->size[0];
    int cols = p->grid->size[1];
    option_set(trial, "cannon_for_generalized",
               cols % rows == 0 && p->order % (p->block * cols) == 0);
    if (!option_number("tune", "0"))
        option_set(trial, "solver", random_between(1, 2));
    if (option("set", NULL) && (!option_number("lone", "0") || rank == ranks - 1))
        option_set(trial, option("set", NULL), option_number("to", "1"));
}

/* From ELPA 2025.01 on, the generalised solvers' names have a_h_a too. */
static union symbol routine_find(const struct trial *trial)
{
    static const char *const suffixes[] = {['s'] = "f", ['d'] = "d", ['c'] = "fc", ['z'] = "dc"};
    const char *suffix = suffixes[(int)trial->problem.type];
    char name[64];
    snprintf(name, sizeof name, "elpa_%s_a_h_a_%s", trial->routine, suffix);
    if (!symbol_find(RTLD_DEFAULT, name).address)
        snprintf(name, sizeof name, "elpa_%s_%s", trial->routine, suffix);
    return symbol_find(RTLD_DEFAULT, name);
}

static void routine_call(const struct trial *trial, struct problem *p, int is_decomposed)
{
    void (*routine)(void) = routine_find(trial).routine;
    void *handle = trial->handle;
    if (p->is_generalised && p->has_vectors)
        ((void (*)(void *, void *, void *, void *, void *, int, int *))routine)(
            handle, p->a.data, p->b.data, p->values, p->q.data, is_decomposed, &p->error);
    else if (p->is_generalised)
        ((void (*)(void *, void *, void *, void *, int, int *))routine)(
            handle, p->a.data, p->b.data, p->values, is_decomposed, &p->error);
    else if (p->has_vectors)
        ((void (*)(void *, void *, void *, void *, int *))routine)(handle, p->a.data, p->values,
                                                                   p->q.data, &p->error);
    else
        ((void (*)(void *, void *, void *, int *))routine)(handle, p->a.data, p->values, &p->error);
}

/* ELPA reads only B's upper triangle. */
static void lower_triangle_spoil(struct array *b)
{
    for (int j = 0; j < b->axis[1].count; j++) {
        int col = array_local(b, 1, j);
        for (int i = j + 1; col >= 0 && i < b->axis[0].count; i++)
            if (array_local(b, 0, i) >= 0)
                element_set(b->type, b->data,
                            (size_t)array_local(b, 0, i) + (size_t)col * (size_t)b->ld, 1000);
    }
}

/* Makes one call and checks it. A NULL `route` leaves the call to ELPA. With `factored`, B is the
 * factor that this earlier solution left. */
static struct problem solve(const struct trial *trial, const char *step, const char *route,
                            const struct problem *factored)
{
    struct problem p = trial->problem;
    p.b = factored ? factored->b : p.b;
    problem_lay_out(&p, factored != NULL);
    if (strcmp(option("spoil", ""), "lower") == 0 && !factored)
        lower_triangle_spoil(&p.b);
    unsigned long b_before = array_digest(&p.b, 0);
    mode_set(route ? BLASMUX_MODE_DEFAULT : BLASMUX_MODE_CPU);
    routine_call(trial, &p, factored != NULL);
    mode_set(BLASMUX_MODE_DEFAULT);
    if (route && strcmp(route, "any") != 0)
        require(trial, step, strcmp(last_route(), route) == 0 ? NULL : last_route());
    if (route && strcmp(route, "gpu") == 0) {
        bool is_intact = array_surroundings_are_intact(&p.q) &&
                         array_surroundings_are_intact(&p.b) &&
                         (!factored || array_digest(&p.b, 0) == b_before);
        require(trial, step, is_intact ? NULL : "more than the result was written");
    }
    require(trial, step, p.error ? NULL : problem_judge_vectors(&p));
    return p;
}

static void solutions_check(struct trial *trial, const char *route)
{
    struct problem own = solve(trial, "ELPA alone", NULL, NULL);
    /* ELPA may be built without single precision. */
    route = own.error && strchr("sc", own.type) ? "elpa" : route;
    struct problem first = solve(trial, "the first call", route, NULL);
    require(trial, "the first call", problem_compare(&first, &own));
    if (!own.is_generalised || own.error || strcmp(option("spoil", ""), "indefinite") == 0)
        return;
    struct problem again = solve(trial, "the same call again", route, &first);
    if (strcmp(route, "gpu") == 0 && array_digest(&again.q, 0) != array_digest(&first.q, 0))
        require(trial, "the same call again", "the bits differ");
    problem_randomise_a(&trial->problem);
    struct problem after_own = solve(trial, "after ELPA alone", route, &own);
    struct problem own_after = solve(trial, "ELPA alone afterwards", NULL, &first);
    require(trial, "a later call", problem_compare(&after_own, &own_after));
}

static void tuning_run(struct trial *trial)
{
    int error = 0;
    void *state = elpa_autotune_setup(trial->handle, TUNE_FAST, TUNE_REAL, &error);
    while (elpa_autotune_step(trial->handle, state, &error))
        solve(trial, "a step of autotuning", "elpa", NULL);
}

static void trial_run(struct trial trial)
{
    struct problem *p = &trial.problem;
    random_seed(trial.seed);
    /* BLACS's communicator has its ranks in row-major order, and for the transposed grid in
     * column-major order. ELPA's generalised solvers need BLACS's own grid, and crash on padding.
     */
    struct blacs_grid transposed = {
        p->grid->context, {p->grid->size[1], p->grid->size[0]}, {p->grid->own[1], p->grid->own[0]}};
    p->grid = !p->is_generalised && random_between(0, 1) ? &transposed : p->grid;
    p->padding = p->is_generalised ? 0 : random_between(0, 1) * random_between(1, 3);
    /* ELPA needs every rank to own a block, and its two-stage solver needs a block size that is a
     * power of two. */
    p->block = 1 << random_between(0, 3);
    int cycle =
        p->block * (p->grid->size[0] > p->grid->size[1] ? p->grid->size[0] : p->grid->size[1]);
    p->order = random_between(0, 1) ? cycle * random_between(2, 3) : cycle + random_between(2, 40);
    p->order = option("size", NULL) ? option_number("size", NULL) : p->order;
    p->vector_count = random_between(0, 2) ? random_between(1, p->order) : p->order;
    problem_randomise_a(p);
    problem_randomise_b(p);
    if (strcmp(option("spoil", ""), "indefinite") == 0)
        p->dense_b[0] = -1;
    problem_lay_out(p, false);
    object_make(&trial);
    if (option_number("tune", "0"))
        tuning_run(&trial);
    solutions_check(&trial, option("route", "gpu"));
    elpa_deallocate(trial.handle, &(int){0});
    arena_free();
}

static void grid_run(const struct blacs_grid *grid)
{
    const char *only = option("only", NULL);
    uint64_t seed = grid->seed;
    for (int routine = 0; routine < 4; routine++) {
        for (int type = 0; type < 4; type++) {
            char name[32];
            int length = snprintf(name, sizeof name, "%c%s", "sdcz"[type], routines[routine]);
            if (only ? list_has(only, name, (size_t)length)
                     : strchr(option("types", "dz"), *name) != NULL)
                trial_run((struct trial){
                    {grid, *name, routine % 2 == 1, routine >= 2}, routines[routine], ++seed});
        }
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    job_start(argv + 1);
    if (elpa_init(API_VERSION))
        return 2;
    for (int round = 0; round < option_number("rounds", "1"); round++) {
        struct blacs_grid grid =
            grid_make_random((uint64_t)option_number("seed", "1") * 1000 + (uint64_t)round);
        if (grid.own[0] < 0)
            continue;
        grid_run(&grid);
        Cblacs_gridexit(grid.context);
    }
    puts("right");
    Cblacs_exit(0);
    return 0;
}
