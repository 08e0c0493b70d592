/* The device needs none of a caller's workspaces. But LAPACK refuses one that is too short, and
 * returns the optimal length in the first element of each. So an offloaded call makes a workspace
 * query to the program's own LAPACK. */
#pragma once

#include "blas/lapack/arguments.h"
#include "cpu/library.h"
#include "protocol/reason.h"

/* The first elements of work, rwork and iwork. One that the query did not write is 0. */
struct workspace_answers {
    union {
        int64_t integer;
        double reals[2];
    } first[3];
};

/* Set during that query. LAPACK's nested queries are not the program's calls, so lapack_enter
 * passes them straight on. */
extern _Thread_local bool workspaces_are_being_queried;

/* Makes the query, for a call that is otherwise valid. Returns REASON_INVALID if a workspace is too
 * short. */
enum reason workspaces_check(const struct lapack_call *lapack, cpu_function target,
                             struct workspace_answers *answers);

/* Writes the optimal lengths to the first elements of the caller's workspaces. */
void workspaces_write_optimal(const struct lapack_call *lapack,
                              const struct workspace_answers *answers);
