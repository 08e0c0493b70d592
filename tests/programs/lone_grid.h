/* A pooled call without MPI, on a grid of one rank. */
#pragma once

#include "tests/support/problem.h"

/* As problem_call, for a dtrsm. `on_allreduce` is called at each all-reduce, unless it is NULL. */
void lone_grid_solve(struct problem *problem, void (*on_allreduce)(void));
