/* A writer claims a record by a compare-and-swap that raises the stamp of its first word, so no two
 * writers have the same stamp. It then stores each other word unless that has a higher stamp. Once
 * all writers are done, every word is that of the call with the most work. The stamps alone tell a
 * torn record, so the order in which the stores become visible does not matter. */
#include "client/report/largest_call.h"

#include "base/sizes.h"
#include "routines/names.h"
#include "routines/operands.h"

enum { WORDS = MAX_DIMENSIONS + 1, STAMP_SHIFT = 32, MANTISSA_BITS = 26 };

/* Compresses work into 32 bits, keeping its order: an exponent, and the leading MANTISSA_BITS bits.
 * A conversion to float could raise the program's inexact flag. */
static uint64_t stamp_of(int64_t work)
{
    int64_t exponent = max64(log2_floor(work) + 1 - MANTISSA_BITS, 0);
    return (uint64_t)(exponent << MANTISSA_BITS | work >> exponent);
}

static double stamp_work(uint64_t stamp)
{
    return (double)(stamp % (1U << MANTISSA_BITS)) *
           (double)(UINT64_C(1) << (stamp >> MANTISSA_BITS));
}

static bool record_is_below(const struct largest_record *record, uint64_t stamp)
{
    return atomic_load_explicit(&record->words[0], memory_order_relaxed) >> STAMP_SHIFT < stamp;
}

/* Returns false, and stores nothing, if the word's stamp is as high already. */
static bool word_replace(_Atomic uint64_t *word, uint64_t stamp, int64_t value)
{
    for (uint64_t known = *word; known >> STAMP_SHIFT < stamp;)
        if (atomic_compare_exchange_weak(word, &known, stamp << STAMP_SHIFT | (uint64_t)value))
            return true;
    return false;
}

static void record_write(struct largest_record *record, uint64_t stamp, const int64_t values[WORDS])
{
    for (int i = 0; i < WORDS; i++)
        if (values[i] < 0 || values[i] > UINT32_MAX)
            return;
    if (!word_replace(&record->words[0], stamp, values[0]))
        return;
    for (int i = 1; i < WORDS; i++)
        word_replace(&record->words[i], stamp, values[i]);
}

/* Whether the call is one of LAPACK's solves, whose C holds right-hand sides. The other routines of
 * LAPACK that read a C multiply it, from the side that a flag gives. */
static bool call_is_solve(const struct call *call)
{
    const struct operation *row = call_operation(call);
    return call_is_whole(call) && (row->operands[OPERAND_C].role & ROLE_IN) &&
           !row->letters[FLAG_SIDE];
}

/* Lists those of m, n and k that are among the routine's arguments, in their order there. A single
 * one is the order of a square matrix, and is listed twice. */
static void dimensions_list(const struct call *call, int64_t dimensions[MAX_DIMENSIONS])
{
    struct call given = *call;
    if (call->was_row_major) {
        given.m = call->n;
        given.n = call->m;
    }
    int count = 0;
    enum argument arguments[ROUTINE_MAX_ARGUMENTS];
    for (int i = 0, end = routine_arguments(call->routine, call->type, arguments); i < end; i++) {
        const int64_t *dimension = argument_dimension(&given, arguments[i]);
        if (dimension && count < MAX_DIMENSIONS)
            dimensions[count++] = *dimension;
    }
    if (count == 1)
        dimensions[1] = dimensions[0];
}

void largest_note_call(struct largest_record *record, const struct call *call, double multiply_adds)
{
    if (multiply_adds <= 0)
        return;
    uint64_t stamp = stamp_of(max64((int64_t)lesser(multiply_adds, 0x1p62), 1));
    if (!record_is_below(record, stamp))
        return;
    int64_t values[WORDS] = {0};
    if (call_is_solve(call)) {
        struct shape a = call_shape(call, OPERAND_A);
        values[0] = a.rows;
        values[1] = a.cols;
        values[MAX_DIMENSIONS] = call_shape(call, OPERAND_C).cols;
    } else {
        dimensions_list(call, values);
    }
    record_write(record, stamp, values);
}

void largest_note_matrix(struct largest_record *record, int64_t m, int64_t n)
{
    int64_t elements = 0;
    if (!__builtin_mul_overflow(m, n, &elements) && elements > 0)
        record_write(record, stamp_of(elements), (int64_t[WORDS]){m, n});
}

struct largest_call largest_read(const struct largest_record *record)
{
    uint64_t words[WORDS];
    for (int i = 0; i < WORDS; i++) {
        words[i] = record->words[i];
        if (words[i] >> STAMP_SHIFT != words[0] >> STAMP_SHIFT)
            return (struct largest_call){0};
    }
    return (struct largest_call){stamp_work(words[0] >> STAMP_SHIFT),
                                 {(uint32_t)words[0], (uint32_t)words[1], (uint32_t)words[2]},
                                 (uint32_t)words[MAX_DIMENSIONS]};
}
