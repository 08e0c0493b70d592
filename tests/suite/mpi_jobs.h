/* Runs a test program under MPI, with every call pooled. Each rank must print "right". */
#pragma once

#include "tests/support/fixture.h"

/* Jobs that start at the same moment may race for one session directory. */
#define MPIRUN                                                                       \
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 200 --mca " \
    "orte_tmpdir_base $PWD"

/* Call this in place of fixture_open. `name` is the program that later jobs run. */
void job_open(const char *name);

void job_run(int ranks, const char *options);

/* Runs one grid of four ranks. Ranks `before` to `before` + `odd` - 1 get `variables` in their
 * environment. */
void mix_run(int before, int odd, const char *variables, const char *options);

/* How many calls of a routine were reported with this reason, summed over the ranks. Pooled calls
 * have the reason "". */
int calls_of(const char *routine, const char *reason);
