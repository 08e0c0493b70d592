/* The workspace query writes only to scratch variables, so the caller's arguments are untouched if
 * the call is then declined. */
#include "blas/lapack/workspace.h"

#include <string.h>

#include "blas/entry.h"
#include "cpu/run.h"

enum { INTEGERS = ARG_INTEGER_WORK - ARG_WORK };

_Thread_local bool workspaces_are_being_queried;

static void query_make(const struct lapack_call *lapack, cpu_function target,
                       struct workspace_answers *answers)
{
    static const int64_t query = -1; /* reads as -1 in either integer width */
    int64_t unwanted = 0;
    const void *arguments[ROUTINE_MAX_ARGUMENTS];
    for (int i = 0; i < lapack->count; i++) {
        enum argument argument = lapack->listed[i];
        arguments[i] = lapack->given[i];
        if (argument_is_length(argument))
            arguments[i] = &query;
        else if (argument >= ARG_WORK && argument <= ARG_INTEGER_WORK)
            arguments[i] = &answers->first[argument - ARG_WORK];
        else if (argument == ARG_COUNT || argument == ARG_INFO)
            arguments[i] = &unwanted;
    }
    workspaces_are_being_queried = true;
    fortran_call(target, arguments, lapack->count);
    workspaces_are_being_queried = false;
}

/* A length is accepted if it reaches either the documented minimum or the query's optimum. LAPACK's
 * documented minimum can be more than it checks for, and more than its optimum. */
enum reason workspaces_check(const struct lapack_call *lapack, cpu_function target,
                             struct workspace_answers *answers)
{
    const struct call *call = lapack->call;
    if (!routines[call->routine].least_workspace)
        return REASON_NONE;
    query_make(lapack, target, answers);
    struct lengths least = routines[call->routine].least_workspace(call);
    for (unsigned i = 0; i < LENGTH(least.of); i++) {
        const void *first = &answers->first[i];
        double best =
            i == INTEGERS ? (double)answers->first[i].integer : fortran_real(first, call->type);
        int64_t given = lapack_integer(lapack, ARG_WORK_LENGTH + i);
        if (lapack_argument(lapack, ARG_WORK_LENGTH + i) && given < least.of[i] &&
            !(best >= 1 && (double)given >= best))
            return REASON_INVALID;
    }
    return REASON_NONE;
}

void workspaces_write_optimal(const struct lapack_call *lapack,
                              const struct workspace_answers *answers)
{
    enum type type = lapack->call->type;
    const int64_t bytes[] = {type_bytes(type), type_bytes(type_real(type)), lapack->wide ? 8 : 4};
    for (unsigned i = 0; i < LENGTH(bytes); i++) {
        void *workspace = lapack_argument(lapack, ARG_WORK + i);
        if (workspace && answers->first[i].integer)
            memcpy(workspace, &answers->first[i], (size_t)bytes[i]);
    }
}
