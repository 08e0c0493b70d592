/* A pooled call without MPI, on a grid of one rank. */
#pragma once

#include "tests/support/problem.h"

/* As problem_call, for a dtrsm. `meet` is called at each of the grid's meetings, unless it is NULL.
 */
void lone_grid_solve(struct problem *problem, void (*on_allreduce)(void));
