/* From LAPACK's arguments to a call, and back. The device only ever returns success. Whatever else
 * `info` could say, with whatever the arrays would then hold, is left to the program's LAPACK. */
#include "blas/lapack/lapack.h"

#include <errno.h>
#include <stdlib.h>

#include "blas/lapack/workspace.h"
#include "client/report/rows.h"
#include "client/route/caller.h"
#include "client/route/route.h"
#include "cpu/run.h"

/* A cap on the dimension that volume_bound cubes, so that the cube fits 64 bits. */
#define MAX_EDGE (INT64_C(1) << 21)

/* Declines a workspace query, and a dimension that is too large for the device's solver. */
static enum reason arguments_screen(const struct lapack_call *lapack)
{
    const struct call *call = lapack->call;
    for (int i = 0; i < lapack->count; i++)
        if (argument_is_length(lapack->listed[i]) &&
            fortran_integer(lapack->given[i], lapack->wide) == -1)
            return REASON_TRIVIAL;
    return max64(max64(call->m, call->n), call->k) > SOLVER_MAX_ELEMENTS ? REASON_TOO_LARGE
                                                                         : REASON_NONE;
}

/* The operand that holds pivots, or OPERAND_COUNT. */
static enum operand pivots_find(const struct call *call)
{
    enum operand operand = 0;
    while (operand < OPERAND_COUNT &&
           call_operation(call)->operands[operand].element != ELEMENT_PIVOT)
        operand++;
    return operand;
}

/* As route, for a caller with 64-bit pivots. The device's pivots have 32 bits, so they pass through
 * a temporary copy. */
static bool route_with_wide_pivots(struct routed_call *routed, enum abi abi, enum operand operand)
{
    struct shape shape = call_shape(&routed->call, operand);
    struct matrix *pivots = &routed->call.matrix[operand];
    int64_t *wide = (int64_t *)pivots->data;
    int saved_errno = errno;
    int32_t *narrow = malloc((size_t)shape.rows * sizeof *narrow);
    errno = saved_errno;
    for (int64_t i = 0; narrow && shape.is_input && i < shape.rows; i++)
        narrow[i] = (int32_t)clamp64(wide[i], 0, INT32_MAX);
    pivots->data = (char *)narrow;
    bool done = route(routed, abi, narrow ? REASON_NONE : REASON_NO_MEMORY);
    for (int64_t i = 0; done && narrow && shape.is_output && i < shape.rows; i++)
        wide[i] = narrow[i];
    pivots->data = (char *)wide;
    free(narrow);
    return done;
}

/* Fills in the call's flags, dimensions and arrays. Returns a reason to decline it, or
 * REASON_NONE. */
static enum reason lapack_read(const struct binding *binding, struct lapack_call *lapack)
{
    const struct entry *entry = binding->entry;
    *lapack->call =
        (struct call){routines[entry->routine].op, entry->type, .routine = entry->routine};
    lapack->count = routine_arguments(entry->routine, entry->type, lapack->listed);
    arguments_read(lapack);
    enum reason reason = binding->width_is_known ? REASON_NONE : REASON_UNSUPPORTED;
    if (!reason && entry->adapter && entry->adapter->prepare)
        reason = entry->adapter->prepare(lapack);
    call_complete_dimensions(lapack->call);
    return reason;
}

/* Reads and routes the call. Returns true if it was offloaded and all its outputs are written. */
static bool lapack_route(const struct binding *binding, void *const *given,
                         struct routed_call *routed)
{
    const struct entry *entry = binding->entry;
    const struct adapter *adapter = entry->adapter;
    routed->provider = binding->provider;
    struct call *call = &routed->call;
    struct lapack_call lapack = {call, binding->wide, .given = given};
    enum reason reason = lapack_read(binding, &lapack);
    vectors_complete(&lapack);
    reason = reason ? reason : arguments_screen(&lapack);

    struct workspace_answers answers = {0};
    bool screened = !reason && decision_screen(call, caller_prepare()) == REASON_NONE;
    if (screened)
        reason = workspaces_check(&lapack, binding->target, &answers);
    enum operand pivots = pivots_find(call);
    bool narrows = screened && !reason && lapack.wide && pivots < OPERAND_COUNT;
    if (!(narrows ? route_with_wide_pivots(routed, entry->abi, pivots)
                  : route(routed, entry->abi, reason)))
        return false;
    workspaces_write_optimal(&lapack, &answers);
    lapack_store(&lapack, ARG_COUNT, 0, call->count);
    lapack_store(&lapack, ARG_INFO, 0, 0);
    if (adapter && adapter->finish)
        adapter->finish(&lapack);
    return true;
}

static cpu_function lapack_prepare(struct binding *binding)
{
    const struct entry *entry = binding->entry;
    enum argument listed[ROUTINE_MAX_ARGUMENTS];
    for (int i = 0, count = routine_arguments(entry->routine, entry->type, listed); i < count;
         i++) {
        binding->dimension_mask |= (uint32_t)argument_is_dimension(listed[i]) << i;
        binding->flag_mask |= (uint32_t)argument_is_flag(listed[i]) << i;
    }
    return binding_trampoline;
}

/* The cube of the largest dimension: an upper bound on m * n * k, for the gate. */
static uint64_t volume_bound(const struct binding *binding, const struct frame *frame)
{
    int64_t edge = 0;
    for (uint32_t left = binding->dimension_mask; left; left &= left - 1)
        edge = max64(edge, fortran_integer(*frame_word(frame, __builtin_ctz(left)), binding->wide));
    edge = min64(edge, MAX_EDGE);
    return volume_of(edge, edge, edge);
}

static void words_gather(const struct entry *entry, const struct frame *frame, void **given)
{
    for (int i = 0; i < entry->count; i++)
        given[i] = *frame_word(frame, i);
}

/* The call's size as a power of 2, which selects its row in a report. The size follows from the
 * call's work, which depends on its flags too, so this reads all arguments. */
__attribute__((noinline)) static int size_power_read(const struct binding *binding,
                                                     const struct frame *frame)
{
    void *given[ROUTINE_MAX_ARGUMENTS];
    struct call call;
    words_gather(binding->entry, frame, given);
    lapack_read(binding, &(struct lapack_call){&call, binding->wide, .given = given});
    return rows_size_power(&call);
}

/* size_power_read behind a per-thread, direct-mapped cache, since reading all arguments takes
 * longer than a tiny call does. The key has 12 bits for each of up to three dimensions, and 7 for
 * each of up to four flags. */
static int size_power_cached(const struct binding *binding, const struct frame *frame)
{
    static _Thread_local struct memo {
        const struct binding *binding;
        uint64_t key;
        int power;
    } memos[8];
    uint64_t key = 0;
    for (uint32_t left = binding->dimension_mask; left; left &= left - 1) {
        uint64_t dimension =
            (uint64_t)fortran_integer(*frame_word(frame, __builtin_ctz(left)), binding->wide);
        if (dimension >> 12)
            return size_power_read(binding, frame);
        key = key << 12 | dimension;
    }
    for (uint32_t left = binding->flag_mask; left; left &= left - 1)
        key = key << 7 | (*(const unsigned char *)*frame_word(frame, __builtin_ctz(left)) & 0x7fU);
    struct memo *memo = &memos[binding->entry->routine % LENGTH(memos)];
    if (memo->binding != binding || memo->key != key)
        *memo = (struct memo){binding, key, size_power_read(binding, frame)};
    return memo->power;
}

/* Whether the call is small, and goes straight to the CPU library. If so, it has been counted. */
static bool lapack_passes(const struct binding *binding, const struct frame *frame)
{
    const struct entry *entry = binding->entry;
    return caller_is_below_gate(entry->routine, entry->type, volume_bound(binding, frame)) &&
           caller_passes(entry->routine, entry->type,
                         caller.counters ? size_power_cached(binding, frame) : 0);
}

/* Set while the CPU library redoes a call for which reason_suspects_input holds. */
static _Thread_local bool input_is_suspect;

static cpu_function lapack_enter(const struct binding *binding, const struct frame *frame)
{
    const struct entry *entry = binding->entry;
    if (workspaces_are_being_queried || lapack_passes(binding, frame) || input_is_suspect)
        return binding->target;
    void *given[ROUTINE_MAX_ARGUMENTS] = {0};
    words_gather(entry, frame, given);
    struct routed_call routed;
    if (lapack_route(binding, given, &routed))
        return NULL;
    if (!routed.open)
        return binding->target;
    /* is_in_eigenproblem is not set for a call that the screen has declined (declined_ns is 0).
     * Such a call may be invalid, and the program's xerbla_ may never return here to clear the
     * flag. */
    bool was_in_eigenproblem = caller.is_in_eigenproblem;
    caller.is_in_eigenproblem |= call_operation(&routed.call)->fixed_route && routed.declined_ns;
    input_is_suspect = reason_rows[routed.reason].suspects_input;
    fortran_call(binding->target, (const void *const *)given, entry->count);
    input_is_suspect = false;
    caller.is_in_eigenproblem = was_in_eigenproblem;
    route_close(&routed);
    return NULL;
}

const struct entry_kind lapack_kind = {lapack_prepare, lapack_enter};
