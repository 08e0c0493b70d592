/* layouts [KEY=VALUE...]: calls ScaLAPACK under MPI on random grids and layouts, and checks each
 * result and each route. It prints "right" on every rank that finds no fault.
 *
 *   seed, rounds   each round makes new grids, and calls each routine once
 *   only           routines to call, as in pdgemm,pzheevd; otherwise all, in random types
 *   prefix, bare   text to put before each name, and 1 to leave its underscore off
 *   size           the least of each dimension; otherwise the matrices are small
 *   grids          "whole" for one grid of all ranks, or "halves" for two
 *   cornered       1 to avoid what ScaLAPACK 2.2.1 itself gets wrong: its eigensolvers' offsets,
 *                  the workspace that p?syevd asks for when the matrix is tiny, its eigenvalues
 *                  when the matrix is one block, and a p?gesvd with fewer values than ranks
 *   route          what blasmux_last_route must say; "any"; "print", on each grid's first rank;
 *                  or "digest", to print it on each rank with a digest of that rank's arrays
 *   pending        1 to have messages pending between the first and the last rank during each call
 *   room           MiB of address space that the last rank has left during each call
 *   maps           1 to say at the end whether the rank still has a pool mapped
 *   spoil          the input to make bad: ld, work, offset, nan, indefinite, or the last rank's
 *                  rounding */
#include <dlfcn.h>
#include <fenv.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/scalapack/job.h"
#include "tests/scalapack/trial.h"

void Cblacs_gridexit(int context);
void Cblacs_abort(int context, int status);
void Cblacs_exit(int goes_on);
void Cigesd2d(int context, int m, int n, int *data, int ld, int row, int col);
void Cigerv2d(int context, int m, int n, int *data, int ld, int row, int col);

enum { PENDING_NUMBER = 42 };

/* Runs ScaLAPACK's own routine as the reference, and keeps its nested calls on the CPU. */
static void oracle_call(struct trial *trial, const char *name)
{
    Dl_info holder;
    dladdr(symbol_find(RTLD_DEFAULT, "descinit_").address, &holder);
    mode_set(BLASMUX_MODE_CPU);
    trial_call(trial, symbol_find(dlopen(holder.dli_fname, RTLD_LAZY), name).routine);
    mode_set(BLASMUX_MODE_DEFAULT);
}

static unsigned long trial_digest(const struct trial *trial)
{
    unsigned long digest = 0;
    for (const struct array *array = trial->arrays; array < trial->arrays + OPERANDS; array++)
        digest = array_digest(array, digest);
    return digest;
}

static const char *route_judge(const struct trial *trial)
{
    static char fault[64];
    const char *wanted = option("route", "gpu");
    if (strcmp(wanted, "any") == 0)
        return NULL;
    const char *route = last_route();
    if (strcmp(wanted, "print") == 0) {
        if (!trial->grid->own[0] && !trial->grid->own[1])
            dprintf(STDOUT_FILENO, "went %s\n", route);
        return NULL;
    }
    if (strcmp(wanted, "digest") == 0) {
        dprintf(STDOUT_FILENO, "%s %lx\n", route, trial_digest(trial));
        return NULL;
    }
    snprintf(fault, sizeof fault, "it went \"%s\"", route);
    return strcmp(route, trial_may_be_partial(trial) ? "layout" : wanted) == 0 ? NULL : fault;
}

/* Returns the number after the first `key` in a file of /proc/self, or -1. */
static long proc_number(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    char line[512];
    const char *found = NULL;
    while (file && !found && fgets(line, sizeof line, file))
        found = strstr(line, key);
    if (file)
        fclose(file);
    return found ? strtol(found + strlen(key), NULL, 10) : -1;
}

/* Limits the address space to `mib` MiB more than is in use. 0 lifts the limit. */
static void address_space_limit(long mib)
{
    struct rlimit space;
    getrlimit(RLIMIT_AS, &space);
    space.rlim_cur = mib ? (rlim_t)(proc_number("/proc/self/status", "VmSize:") + (mib << 10)) << 10
                         : space.rlim_max;
    setrlimit(RLIMIT_AS, &space);
}

/* The grid's first and last ranks each send the other a number, or receive it. */
static int number_pass(const struct blacs_grid *grid, bool sends, int number)
{
    bool is_first = !grid->own[0] && !grid->own[1];
    bool is_last = grid->own[0] == grid->size[0] - 1 && grid->own[1] == grid->size[1] - 1;
    if (is_first == is_last || !option_number("pending", "0"))
        return number;
    int passed = sends ? number : 0;
    (sends ? Cigesd2d : Cigerv2d)(grid->context, 1, 1, &passed, 1, is_first * (grid->size[0] - 1),
                                  is_first * (grid->size[1] - 1));
    return passed;
}

static void trial_run(struct trial trial, const char *name, uint64_t seed)
{
    struct trial expected = trial;
    random_seed(seed);
    trial_randomise(&trial, option_number("size", "0"));
    if (strcmp(trial.spoil, "rounding") == 0 && rank == ranks - 1)
        fesetround(FE_UPWARD);
    number_pass(trial.grid, true, PENDING_NUMBER);
    address_space_limit(rank == ranks - 1 ? option_number("room", "0") : 0);
    char spelling[32];
    snprintf(spelling, sizeof spelling, "%s%.*s", option("prefix", ""),
             (int)strlen(name) - option_number("bare", "0"), name);
    trial_call(&trial, symbol_find(RTLD_DEFAULT, spelling).routine);
    address_space_limit(0);
    fesetround(FE_TONEAREST);
    const char *misrouted = number_pass(trial.grid, false, PENDING_NUMBER) == PENDING_NUMBER
                                ? route_judge(&trial)
                                : "a pending message has changed";
    bool by_scalapack = trial.tested->judge == BY_SCALAPACK || *trial.spoil;
    if (by_scalapack) {
        random_seed(seed);
        trial_randomise(&expected, option_number("size", "0"));
        oracle_call(&expected, name);
    }
    const char *fault =
        by_scalapack ? trial_compare(&trial, &expected) : trial_judge_spectrum(&trial);
    if (fault || misrouted) {
        printf("rank %d, %s, trial %llu, info %d: %s\n", rank, name, (unsigned long long)seed,
               trial.info, misrouted ? misrouted : fault);
        fflush(stdout);
        Cblacs_abort(trial.grid->context, 1);
    }
    arena_free();
}

static void grid_run(const struct blacs_grid *grid, uint64_t seed)
{
    const char *only = option("only", NULL);
    for (const struct tested_routine *tested = tested_routines; tested->arguments; tested++) {
        random_seed(seed += 4);
        int chosen = random_between(tested->names[0] ? 0 : 2, 3);
        for (int type = 0; type < 4; type++) {
            char name[16];
            const char *own = tested->names[type / 2];
            int length = snprintf(name, sizeof name, "p%c%s_", "sdcz"[type], own ? own : "?") - 1;
            if (only ? list_has(only, name, (size_t)length) : type == chosen)
                trial_run((struct trial){tested, grid, "sdcz"[type], option("spoil", ""),
                                         option_number("cornered", "0")},
                          name, seed + (uint64_t)type);
        }
    }
}

/* Calls pdpotrf from a rank outside the grid. ScaLAPACK must refuse the call, and no other rank
 * waits for this one. */
static void outsider_run(void)
{
    typedef void potrf(const char *, const int *, double *, const int *, const int *, const int *,
                       int *, size_t);
    const int one = 1;
    int info = 0;
    ((potrf *)symbol_find(RTLD_DEFAULT, "pdpotrf_").routine)(
        "L", &one, &(double){1}, &one, &one, (int[]){1, -1, 1, 1, 1, 1, 0, 0, 1}, &info, 1);
    if (info >= 0)
        abort();
}

static void round_run(uint64_t seed)
{
    struct blacs_grid grid = grid_make_random(seed);
    if (grid.own[0] < 0) {
        outsider_run();
        return;
    }
    grid_run(&grid, grid.seed);
    Cblacs_gridexit(grid.context);
}

int main(int argc, char **argv)
{
    (void)argc;
    job_start(argv + 1);
    cpu_set_t before;
    cpu_set_t after;
    sched_getaffinity(0, sizeof before, &before);
    for (int round = 0; round < option_number("rounds", "1"); round++)
        round_run((uint64_t)option_number("seed", "1") * 1000 + (uint64_t)round);
    sched_getaffinity(0, sizeof after, &after);
    puts(CPU_EQUAL(&before, &after) ? "right" : "the rank's binding has changed");
    if (option_number("maps", "0") && proc_number("/proc/self/maps", "blasmux_pool") >= 0)
        puts("keeps a pool");
    Cblacs_exit(0);
    return 0;
}
