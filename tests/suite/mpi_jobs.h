/* Runs a test program under MPI, with every call pooled. Each rank must print "right". */
#pragma once

#include "tests/support/fixture.h"

/* Jobs that start at the same moment may race for one session directory. */
#define MPIRUN                                                                       \
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 200 --mca " \
    "orte_tmpdir_base $PWD"

/* In place of fixture_open. */
void job_open(const char *name);

void job_run(int ranks, const char *options);

/* One grid of four ranks, of which `odd` after the first `before` have these variables too. */
void mix_run(int before, int odd, const char *variables, const char *options);

/* The ranks' calls of a routine that had this reason, or "" for those that were pooled. */
int calls_of(const char *routine, const char *reason);
