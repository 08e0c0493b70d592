/* Compares blasmux's errors with OpenBLAS's, on random matrices of every family in solve.h.
 *
 *   accuracy ROUTINE ORDER ROUNDS SEED [routes]
 *
 * ROUTINE is the name of a real routine without its type letter, such as syev. Each round makes one
 * call for each family, with a random type, flags and severity, and prints a line for it. The line
 * ends in "wrong" if an error exceeds both 100 times OpenBLAS's and 100 eps, or if a matrix of an
 * ordinary family fell back to the CPU. The exit status is then 1. With `routes`, which suits large
 * orders, only the ordinary families are run, and no error is measured. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blasmux.h"
#include "tests/support/solve.h"

static void error_print(const char *name, double ours, double theirs)
{
    if (ours != 0 || theirs != 0)
        printf(", %s %.2g against %.2g", name, ours, theirs);
}

static bool call_judge(struct solve_spec spec, bool measures)
{
    struct comparison comparison = solve_compare(spec, measures);
    struct errors ours = comparison.ours;
    struct errors theirs = comparison.theirs;
    printf("%s %s %.2f, %dx%d/%c%c%d/%u: %s", spec.routine, family_name(spec.family), spec.severity,
           spec.n, spec.nrhs, spec.job, spec.uplo, spec.problem, spec.seed, blasmux_last_route());
    bool right = comparison_is_good(comparison) &&
                 (spec.family >= FAMILY_FIRST_HARD || strcmp(blasmux_last_route(), "gpu") == 0);
    error_print("residual", ours.residual, theirs.residual);
    error_print("orthogonality", ours.orthogonality, theirs.orthogonality);
    error_print("values", ours.values, theirs.values);
    error_print("solution", ours.solution, theirs.solution);
    puts(right ? "" : ": wrong");
    return right;
}

static struct solve_spec spec_make(const char *routine, int order, enum family family,
                                   unsigned *seed)
{
    struct solve_spec spec = solve_spec_random(routine, order, seed);
    const int others[] = {order, order, order * 2 / 3, order + order / 4};
    bool is_least_squares = strstr(routine, "gels");
    spec.n = order;
    spec.nrhs = others[random_below(seed, 4)];
    spec.k = is_least_squares ? 4 : order / 2;
    spec.trans = (char)(is_least_squares ? 'N' : spec.trans);
    spec.job = (char)(strstr(routine, "geev") ? 'V' : spec.job);
    if (strstr(routine, "gesvd") || strstr(routine, "gesdd"))
        spec.job = spec.job_right = spec.job == 'N' ? 'N' : 'S';
    spec.problem = random_below(seed, 2) ? 1 : spec.problem;
    spec.diag = 'N';
    spec.range = 'A';
    spec.family = family;
    spec.severity = (1 + random_below(seed, 100)) / 100.0;
    spec.unguarded = true;
    return spec;
}

int main(int argc, char **argv)
{
    int first = 0;
    while (argc >= 5 && first < lapack_routine_count() &&
           strcmp(lapack_routine(first) + 1, argv[1]) != 0)
        first++;
    if (argc < 5 || first == lapack_routine_count())
        return 2;
    int order = (int)strtol(argv[2], NULL, 10);
    unsigned seed = (unsigned)strtoul(argv[4], NULL, 10) * 1000 + (unsigned)first;
    bool measures = argc == 5;
    bool right = true;
    for (long round = strtol(argv[3], NULL, 10); round > 0; round--) {
        for (enum family family = FAMILY_RANDOM;
             family < (measures ? FAMILY_COUNT : FAMILY_FIRST_HARD); family++) {
            const char *routine = lapack_routine(first + (int)random_below(&seed, 4));
            right &= call_judge(spec_make(routine, order, family, &seed), measures);
        }
    }
    return !right;
}
