/* A level-3 result that holds NaN or infinity may hide a floating-point exception from the program.
 * So exactly the lines that hold one are left to the CPU. Which those are depends on the arguments
 * alone, and not on how the downloads were cut or ordered. */
#pragma once

#include "client/offload/state.h"

/* For a download whose lines are rows, which a task cannot stop between. Returns whether it is all
 * finite. If not, the task is left as one that has stopped before it wrote anything. */
bool not_finite_screen_rows(struct pipeline *pipeline, struct copy_task *task);

/* For a task that has stopped: commits the finite lines that it has left, and marks every line of
 * its block in the remainder. */
void not_finite_commit(struct pipeline *pipeline, struct copy_task *task);
