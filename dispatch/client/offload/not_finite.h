/* NaN or infinity in a level-3 result may stand for a floating-point exception, which the GPU
 * cannot raise in the program. So exactly the lines (see plan/remainder.h) that hold such a value
 * are left for the CPU to compute. Which lines those are depends on the arguments alone, and not on
 * how the downloads were cut or ordered. */
#pragma once

#include "client/offload/state.h"

/* Checks a whole download before its commit. That is needed if its lines are rows, since a task can
 * stop only between columns. Returns true if all is finite. Otherwise `task` is marked as having
 * stopped before it wrote anything, and must not be submitted. */
bool not_finite_screen_rows(struct pipeline *pipeline, struct copy_task *task);

/* Finishes the commit of a task that has stopped at NaN or infinity. It commits the finite lines
 * among those unwritten, and marks each line of the task's block in the remainder, as LINE_DONE or
 * LINE_FOR_CPU. If screen_product_is_quiet holds, it commits every line. */
void not_finite_commit(struct pipeline *pipeline, struct copy_task *task);
