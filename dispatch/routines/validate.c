/* The argument rules of BLAS and LAPACK, and the test for overlapping operands. */
#include "routines/validate.h"

#include <string.h>

#include "base/sizes.h"
#include "routines/names.h"
#include "routines/operands.h"

static bool flag_is_valid(const struct call *call, enum flag flag)
{
    const char *letters = call_operation(call)->letters[flag];
    return !letters || (call->flags[flag] && strchr(letters, call->flags[flag]));
}

bool call_is_consistent(const struct call *call)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (!flag_is_valid(call, flag))
            return false;
    return !call_operation(call)->accepts || call_operation(call)->accepts(call);
}

static bool argument_is_valid(const struct call *call, enum argument argument)
{
    if (argument_is_flag(argument))
        return flag_is_valid(call, (enum flag)(argument - ARG_FLAG));
    if (argument_is_ld(argument)) {
        enum operand operand = (enum operand)(argument - ARG_LD);
        return call->matrix[operand].ld >= max64(1, call_shape(call, operand).rows);
    }
    const int64_t *dimension = argument_dimension((struct call *)call, argument);
    return !dimension || *dimension >= 0;
}

int call_invalid_argument(const struct call *call)
{
    enum argument arguments[ROUTINE_MAX_ARGUMENTS];
    int count = routine_arguments(call->routine, call->type, arguments);
    for (int i = 0; i < count; i++)
        if (!argument_is_valid(call, arguments[i]))
            return i + 1;
    return call_is_consistent(call) ? 0 : count;
}

bool call_is_trivial(const struct call *call)
{
    return call->m == 0 || call->n == 0 || call->k == 0 ||
           (!call_is_whole(call) && scalar_is(call->alpha, 0));
}

/* Where an operand's elements lie in memory: its address, and the bytes from column to column. */
struct footprint {
    struct shape shape;
    uintptr_t start, pitch;
};

/* Addresses from `start` to `end` - 1. */
struct interval {
    uintptr_t start, end;
};

static struct footprint footprint_of(const struct call *call, enum operand operand,
                                     struct shape shape)
{
    const struct matrix *matrix = &call->matrix[operand];
    return (struct footprint){shape, (uintptr_t)matrix->data,
                              (uintptr_t)(matrix->ld * shape.element_bytes)};
}

static struct interval column_interval(const struct footprint *operand, int64_t col)
{
    const struct shape *shape = &operand->shape;
    struct row_range rows = shape_clip(shape, (struct block){0, 0, shape->rows, shape->cols}, col);
    uintptr_t top = operand->start + (uintptr_t)col * operand->pitch;
    return (struct interval){top + (uintptr_t)(rows.first * shape->element_bytes),
                             top + (uintptr_t)(rows.end * shape->element_bytes)};
}

static uintptr_t footprint_end(const struct footprint *operand)
{
    const struct shape *shape = &operand->shape;
    return operand->start + (uintptr_t)(shape->cols - 1) * operand->pitch +
           (uintptr_t)(shape->rows * shape->element_bytes);
}

/* Each operand's columns ascend in memory, so one pass, as in a merge, finds any two that
 * overlap. */
static bool footprints_overlap(struct footprint a, struct footprint b)
{
    if (footprint_end(&a) <= b.start || footprint_end(&b) <= a.start)
        return false;
    for (int64_t i = 0, j = 0; i < a.shape.cols && j < b.shape.cols;) {
        struct interval one = column_interval(&a, i);
        struct interval other = column_interval(&b, j);
        if (one.start == one.end || one.end <= other.start)
            i++;
        else if (other.start == other.end || other.end <= one.start)
            j++;
        else
            return true;
    }
    return false;
}

static bool output_replaces(const struct call *call, enum operand output, enum operand other)
{
    const struct operand_row *rows = call_operation(call)->operands;
    return rows[output].replaces && rows[other].role == ROLE_IN &&
           call->matrix[output].data == call->matrix[other].data;
}

static bool output_overlaps(const struct call *call, struct footprint written, enum operand other)
{
    struct shape before = call_shape(call, other);
    struct shape after = call_result_shape(call, other);
    return (before.is_input && footprints_overlap(written, footprint_of(call, other, before))) ||
           (after.is_output && footprints_overlap(written, footprint_of(call, other, after)));
}

bool call_overlaps(const struct call *call)
{
    /* With range 'V', a caller leaves room for as many eigenpairs as it expects, and does not say
     * how many that is. So only the first is checked. */
    struct call least = *call;
    least.count = call->range == 'V' ? 1 : call->count;
    for (enum operand output = 0; output < OPERAND_COUNT; output++) {
        struct shape shape = call_result_shape(&least, output);
        for (enum operand other = 0; shape.is_output && other < OPERAND_COUNT; other++)
            if (other != output && !output_replaces(call, output, other) &&
                output_overlaps(&least, footprint_of(call, output, shape), other))
                return true;
    }
    return false;
}
