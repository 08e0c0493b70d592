/* The device needs none of a caller's workspaces. But LAPACK insists on their lengths, and on
 * return each starts with its best length. Both come from a query to the program's own LAPACK. */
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

/* The queries that our query makes in turn are not the program's calls. */
extern _Thread_local bool workspaces_are_being_queried;

/* For a call that is otherwise valid. Gives REASON_INVALID if a workspace is too short. */
enum reason workspaces_check(const struct lapack_call *lapack, cpu_function target,
                             struct workspace_answers *answers);

void workspaces_write_optimal(const struct lapack_call *lapack,
                              const struct workspace_answers *answers);
