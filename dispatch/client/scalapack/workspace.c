/* The workspace query writes only to scratch variables, so the caller's arguments are untouched if
 * the call is then declined. */
#include "client/scalapack/workspace.h"

#include <string.h>

#include "base/sizes.h"

enum { INTEGERS = ARG_INTEGER_WORK - ARG_WORK };

static struct lengths lengths_least(const struct scalapack_arguments *arguments,
                                    const struct collective *collective)
{
    const struct call *call = &collective->call;
    const struct distributed *a = &collective->inputs[OPERAND_A];
    if (!arguments->row->least_workspace)
        return (struct lengths){{0}};
    /* How many eigenvalues lie between two bounds is not known beforehand. */
    int64_t vectors = call->job == 'V' && call->range != 'V' ? call->count : 0;
    const struct workspace_dimensions dimensions = {call->m,
                                                    a->rows.block,
                                                    grid_ranks(&collective->grid),
                                                    axis_owned(&a->rows, a->rows.source, call->m),
                                                    axis_owned(&a->cols, a->cols.source, vectors),
                                                    vectors,
                                                    type_is_complex(call->type)};
    return arguments->row->least_workspace(&dimensions);
}

/* `kind` is 0 for WORK, 1 for RWORK and 2 for IWORK. */
static bool length_suffices(const struct scalapack_arguments *arguments,
                            const struct collective *collective,
                            const struct workspace_query *query, int kind)
{
    const int32_t *given = arguments_find(arguments, ARG_WORK_LENGTH + kind);
    int64_t least = lengths_least(arguments, collective).of[kind];
    if (!given || (least && *given >= least))
        return true;
    if (kind == INTEGERS)
        return *given >= query->answers[kind].integer;
    /* In single precision the query's answer was rounded to a float, so round the length alike. */
    return type_is_single(collective->call.type) ? (float)*given >= query->answers[kind].singles[0]
                                                 : *given >= query->answers[kind].doubles[0];
}

bool workspace_query(const struct scalapack_arguments *arguments,
                     const struct collective *collective, struct workspace_query *query)
{
    static const int results[] = {ARG_COUNT, ARG_VECTORS_FOUND, ARG_SCALE};
    const uint8_t *positions = arguments->positions;
    *query = (struct workspace_query){0};
    if (!positions[ARG_WORK])
        return true;
    int32_t asking = -1;
    int32_t info = 0;
    double unwanted = 0;
    /* Indexed by `positions`. given[0] absorbs the stores for arguments that the routine lacks. */
    void *given[1 + POOLED_MAX_ARGUMENTS];
    memcpy(given + 1, arguments->given, (size_t)arguments->count * sizeof *given);
    for (int kind = 0; kind < LENGTH(query->answers); kind++) {
        given[positions[ARG_WORK + kind]] = &query->answers[kind];
        given[positions[ARG_WORK_LENGTH + kind]] = &asking;
    }
    for (int i = 0; i < LENGTH(results); i++)
        given[positions[results[i]]] = &unwanted;
    given[positions[ARG_INFO]] = &info;
    arguments_forward(arguments, given + 1);
    bool suffices = info == 0;
    for (int kind = 0; kind < LENGTH(query->answers); kind++)
        suffices = suffices && length_suffices(arguments, collective, query, kind);
    return suffices;
}

void workspace_write_optimal(const struct scalapack_arguments *arguments,
                             const struct workspace_query *query)
{
    enum type type = arguments->entry->type;
    const int64_t bytes[] = {type_bytes(type), type_bytes(type_real(type)), sizeof(int32_t)};
    for (int kind = 0; kind < LENGTH(bytes); kind++) {
        void *workspace = arguments_find(arguments, ARG_WORK + kind);
        const int32_t *length = arguments_find(arguments, ARG_WORK_LENGTH + kind);
        if (workspace && (!length || *length > 0))
            memcpy(workspace, &query->answers[kind], (size_t)bytes[kind]);
    }
}
