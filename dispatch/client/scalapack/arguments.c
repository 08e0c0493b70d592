/* Reads a ScaLAPACK call's arguments by the routine's row in names.c, forwards them to the
 * program's library, and writes the results that are not matrices. */
#include "client/scalapack/arguments.h"

#include "base/sizes.h"
#include "client/collective/collective.h"
#include "client/scalapack/blacs.h"
#include "client/scalapack/descriptor.h"
#include "routines/fortran.h"
#include "routines/validate.h"

static void real_write(enum type type, void *array, int index, double value)
{
    if (type_is_single(type))
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

/* Only a ScaLAPACK with 32-bit integers is pooled: see descriptor_context. */
static int64_t integer32_read(const void *address)
{
    return fortran_integer(address, false);
}

/* Reads VL, VU, IL or IU. RANGE comes earlier among the arguments, and the bounds that it does not
 * use may hold anything. */
static void bound_read(struct call *call, enum argument argument, const void *address)
{
    if (call->range == 'V' && argument == ARG_LOW)
        call->low = fortran_real(address, call->type);
    else if (call->range == 'V' && argument == ARG_HIGH)
        call->high = fortran_real(address, call->type);
    else if (call->range == 'I' && argument == ARG_FIRST)
        call->first = integer32_read(address) - 1;
    else if (call->range == 'I' && argument == ARG_LAST)
        call->n = integer32_read(address) - call->first;
}

/* Reads one argument into the call. Returns false for a workspace length of -1, which is a
 * query. */
static bool argument_read(struct call *call, enum argument argument, const void *address)
{
    if (argument_is_scalar(argument))
        fortran_scalar_read(call, argument, address);
    else if (argument == ARG_PROBLEM)
        call->problem = fortran_problem(address, false);
    else if (argument >= ARG_LOW && argument <= ARG_LAST)
        bound_read(call, argument, address);
    else
        fortran_argument_read(call, argument, address, false);
    return !argument_is_length(argument) || integer32_read(address) != -1;
}

enum reason arguments_parse(struct scalapack_arguments *arguments, struct call *call,
                            const struct pooled_entry *entry, void *const *given)
{
    const struct pooled_row *row = &pooled_rows[entry->routine];
    *arguments = (struct scalapack_arguments){entry, row, given};
    *call = (struct call){routines[row->plain].op, entry->type, .routine = row->plain};
    bool is_query = false;
    for (const uint16_t *listed = row->arguments; *listed; listed++) {
        int argument = *listed % IF_REAL;
        if (!argument_is_in_type(*listed, call->type))
            continue;
        if (argument < ARG_MATRIX)
            is_query |= !argument_read(call, (enum argument)argument, given[arguments->count]);
        else if (argument < ARG_RESULT)
            call->matrix[argument - ARG_MATRIX].data = given[arguments->count];
        arguments->positions[argument] = (uint8_t)++arguments->count;
    }
    fortran_transposes_normalise(call);
    bool prepared = !row->prepare || row->prepare(call);
    call_complete_dimensions(call);
    if (is_query)
        return REASON_TRIVIAL;
    if (min64(min64(call->m, call->n), call->k) < 0 || !prepared)
        return REASON_INVALID;
    if (collective_is_small(call))
        return REASON_SMALL;
    if (!call_is_consistent(call))
        return REASON_INVALID;
    return call_is_trivial(call) ? REASON_TRIVIAL : REASON_NONE;
}

static enum reason matrix_locate(const struct scalapack_arguments *arguments,
                                 const struct collective *collective, int argument,
                                 enum operand operand, struct distributed *matrix)
{
    void *const *given = arguments->given + arguments->positions[argument] - 1;
    struct shape shape = call_shape(&collective->call, operand);
    if (!descriptor_read(matrix, given, &collective->grid, !call_is_whole(&collective->call)))
        return REASON_LAYOUT;
    if (descriptor_context(given) != collective->grid.context || !descriptor_holds(matrix, &shape))
        return REASON_INVALID;
    const struct distributed *a =
        argument == ARG_MATRIX + OPERAND_A ? matrix : &collective->inputs[OPERAND_A];
    return descriptor_is_aligned(matrix, a, arguments->row->alignment[operand]) ? REASON_NONE
                                                                                : REASON_LAYOUT;
}

/* A vector is replicated on every rank, except for pivots. Those are distributed like A's rows, and
 * replicated in every process column. */
static struct distributed vector_locate(const struct scalapack_arguments *arguments,
                                        const struct collective *collective, enum operand operand)
{
    struct distributed vector =
        layout_replicated(arguments_find(arguments, ARG_DATA + (int)operand),
                          call_shape(&collective->call, operand).rows, 1);
    if (call_operation(&collective->call)->operands[operand].element == ELEMENT_PIVOT) {
        vector.rows = collective->inputs[OPERAND_A].rows;
        vector.ld = vector.rows.length;
    }
    return vector;
}

static enum reason operand_locate(const struct scalapack_arguments *arguments,
                                  struct collective *collective, enum operand operand)
{
    bool is_input = call_shape(&collective->call, operand).is_input;
    bool is_output = call_result_shape(&collective->call, operand).is_output;
    struct distributed array = {0};
    enum reason reason = REASON_NONE;
    if (!is_input && !is_output)
        return REASON_NONE;
    if (arguments->positions[ARG_MATRIX + operand])
        reason = matrix_locate(arguments, collective, ARG_MATRIX + (int)operand, operand, &array);
    else
        array = vector_locate(arguments, collective, operand);
    if (is_input)
        collective->inputs[operand] = array;
    if (is_output && !reason && arguments->positions[ARG_RESULT + operand])
        reason = matrix_locate(arguments, collective, ARG_RESULT + (int)operand, operand, &array);
    if (is_output)
        collective->outputs[operand] = array;
    return reason;
}

bool arguments_find_grid(const struct scalapack_arguments *arguments, struct grid *grid)
{
    void *const *a = arguments->given + arguments->positions[ARG_MATRIX + OPERAND_A] - 1;
    return blacs_describe(grid, &arguments->entry->blacs, descriptor_context(a));
}

enum reason arguments_locate(const struct scalapack_arguments *arguments,
                             struct collective *collective)
{
    if (!arguments_find_grid(arguments, &collective->grid))
        return REASON_LAYOUT;
    /* PBLAS lets a rank that owns no part of any operand skip the call, and the vote would then
     * hang. So some operand of a PBLAS call must span the whole grid. */
    bool all_call = call_is_whole(&collective->call);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        enum reason reason = operand_locate(arguments, collective, operand);
        if (reason)
            return reason;
        struct shape shape = call_shape(&collective->call, operand);
        const struct distributed *array = collective_array(collective, operand);
        all_call = all_call || (array && descriptor_spans(array, &shape));
    }
    return all_call ? REASON_NONE : REASON_LAYOUT;
}

#define TEN(item, tens)                                                                       \
    item(tens##0), item(tens##1), item(tens##2), item(tens##3), item(tens##4), item(tens##5), \
        item(tens##6), item(tens##7), item(tens##8), item(tens##9)
#define FORTY(item) TEN(item, ), TEN(item, 1), TEN(item, 2), TEN(item, 3)
#define AS_TYPE(index) uintptr_t
#define AS_WORD(index) words[index]

/* Fortran's hidden string lengths follow the arguments: 1 for each of up to four flags. A routine
 * ignores the surplus words. */
void arguments_forward(const struct scalapack_arguments *arguments, void *const *given)
{
    uintptr_t words[POOLED_MAX_ARGUMENTS + 4];
    for (int i = 0; i < LENGTH(words); i++)
        words[i] = i < arguments->count ? (uintptr_t)given[i] : 1;
    ((void (*)(FORTY(AS_TYPE)))arguments->entry->target)(FORTY(AS_WORD));
}

static void integers_fill(const struct scalapack_arguments *arguments, int argument, int64_t count,
                          int64_t value)
{
    int32_t *integers = arguments_find(arguments, argument);
    for (int64_t i = 0; integers && i < count; i++)
        integers[i] = (int32_t)value;
}

static void reals_fill(const struct scalapack_arguments *arguments, int argument, int count,
                       double value)
{
    void *reals = arguments_find(arguments, argument);
    for (int i = 0; reals && i < count; i++)
        real_write(arguments->entry->type, reals, i, value);
}

void arguments_write_results(const struct scalapack_arguments *arguments,
                             const struct collective *collective)
{
    const struct call *call = &collective->call;
    int32_t ranks = grid_ranks(&collective->grid);
    integers_fill(arguments, ARG_INFO, 1, 0);
    integers_fill(arguments, ARG_COUNT, 1, call->count);
    reals_fill(arguments, ARG_SCALE, 1, 1);
    if (call->job != 'V')
        return;
    /* Every vector was found, and all are orthogonal. */
    integers_fill(arguments, ARG_VECTORS_FOUND, 1, call->count);
    integers_fill(arguments, ARG_FAILURES, call->count, 0);
    integers_fill(arguments, ARG_CLUSTERS, 2 * (int64_t)ranks, 0);
    reals_fill(arguments, ARG_GAPS, ranks, -1);
}
