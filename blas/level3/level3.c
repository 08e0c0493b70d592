/* Reads a level-3 call's arguments into a struct call, routes it, and passes it to the CPU library
 * if it is declined. A small call costs only the product m * n * k, one comparison and one count.
 * CBLAS has a layout followed by Fortran's arguments, with flags, integers and real scalars passed
 * by value. */
#include "blas/level3/level3.h"

#include "blas/bind/handler.h"
#include "client/report/rows.h"
#include "client/route/caller.h"
#include "client/route/route.h"
#include "cpu/provider.h"
#include "cpu/run.h"
#include "routines/fortran.h"
#include "routines/validate.h"

_Static_assert(offsetof(struct caller, gates) == CALLER_GATES &&
                   offsetof(struct caller, passed) == CALLER_PASSED &&
                   offsetof(struct caller, declined) == CALLER_DECLINED &&
                   offsetof(struct caller, counters) == CALLER_COUNTERS,
               "gemm_gate.S reads these fields");
_Static_assert(offsetof(struct small_counter, row) == COUNTER_ROW &&
                   offsetof(struct small_counter, untimed) == COUNTER_UNTIMED &&
                   offsetof(struct small_counter, flops) == COUNTER_FLOPS &&
                   offsetof(struct small_counter, bytes) == COUNTER_FLOPS + 8 &&
                   offsetof(struct counts_row, calls) == ROW_CALLS &&
                   offsetof(struct counts_row, flops) == ROW_FLOPS &&
                   offsetof(struct counts_row, bytes) == ROW_FLOPS + 8 &&
                   sizeof(struct small_counter) == 64 && COUNTER_SIZES == 8,
               "gemm_gate.S reads these fields too");

enum { ROW_MAJOR = 101, COLUMN_MAJOR = 102, MAX_WORDS = 14 };

/* What binding.places holds: the indexes among the frame's words of m, n, k and C, and the number
 * of words. A routine that has `side` instead of k gives that, and one without m gives n twice. */
enum { PLACE_M, PLACE_N, PLACE_K_OR_SIDE, PLACE_OUTPUT, PLACE_END };

void gemm_gate_fortran(void);
void gemm_gate_cblas(void);

/* Whether the argument is among the frame's words. CBLAS passes real scalars in frame.reals. */
static bool argument_is_word(const struct entry *entry, enum argument argument)
{
    return entry->convention == FORTRAN || !argument_is_scalar(argument) ||
           !fortran_scalar_is_real(routines[entry->routine].op, entry->type, argument);
}

static bool entry_has_side(const struct entry *entry)
{
    return routines[entry->routine].arguments[0] == ARG_FLAG + FLAG_SIDE;
}

/* Reads a flag as an upper-case letter. A value that CBLAS does not define gives '?'. */
static char word_flag(const struct binding *binding, const struct frame *frame, int place,
                      enum flag flag)
{
    static const struct {
        int64_t first;
        char letters[4];
    } values[FLAG_COUNT] = {[FLAG_SIDE] = {141, "LR"},
                            [FLAG_UPLO] = {121, "UL"},
                            [FLAG_TRANS_A] = {111, "NTC"},
                            [FLAG_TRANS_B] = {111, "NTC"},
                            [FLAG_DIAG] = {131, "NU"}};
    void *const *word = frame_word(frame, place);
    if (binding->entry->convention == FORTRAN)
        return fortran_letter(*word);
    uint64_t index = (uint64_t)(fortran_integer(word, false) - values[flag].first);
    return (char)(index < strlen(values[flag].letters) ? values[flag].letters[index] : '?');
}

/* m * n * k, for the gate. */
static uint64_t volume_read(const struct binding *binding, const struct frame *frame)
{
    int64_t m = frame_integer(binding, frame, binding->places[PLACE_M]);
    int64_t n = frame_integer(binding, frame, binding->places[PLACE_N]);
    int third = binding->places[PLACE_K_OR_SIDE];
    if (!entry_has_side(binding->entry))
        return volume_of(m, n, frame_integer(binding, frame, third));
    return volume_of(m, n, word_flag(binding, frame, third, FLAG_SIDE) == 'L' ? m : n);
}

/* Fills in the call from the arguments. Returns whether CBLAS's layout argument is valid. */
static bool call_read(const struct binding *binding, const struct frame *frame, struct call *call)
{
    const struct entry *entry = binding->entry;
    *call = (struct call){routines[entry->routine].op, entry->type, .routine = entry->routine};
    enum argument listed[ROUTINE_MAX_ARGUMENTS];
    int count = routine_arguments(entry->routine, entry->type, listed);
    const double *real = frame->reals;
    for (int i = 0, place = entry->convention == CBLAS; i < count; i++) {
        enum argument argument = listed[i];
        bool is_word = argument_is_word(entry, argument);
        void *const *word = frame_word(frame, place);
        if (argument_is_scalar(argument))
            fortran_scalar_read(call, argument, is_word ? *word : real++);
        else if (argument_is_data(argument))
            call->matrix[argument - ARG_DATA].data = *word;
        else if (entry->convention == FORTRAN)
            fortran_argument_read(call, argument, *word, binding->wide);
        else if (argument_is_flag(argument))
            call->flags[argument - ARG_FLAG] =
                word_flag(binding, frame, place, (enum flag)(argument - ARG_FLAG));
        else
            fortran_argument_read(call, argument, word, binding->wide);
        place += is_word;
    }
    fortran_transposes_normalise(call);
    call_complete_dimensions(call);
    int64_t layout =
        entry->convention == CBLAS ? fortran_integer(frame->words, false) : COLUMN_MAJOR;
    if (layout == ROW_MAJOR)
        call_fold_row_major(call);
    return layout == ROW_MAJOR || layout == COLUMN_MAJOR;
}

/* C's address + 1, which is never 0. caller.declined holds this value while the CPU library runs a
 * CBLAS call, so that level3_enter knows the nested Fortran call on the same C. */
static uintptr_t reentry_guard(const struct binding *binding, const struct frame *frame)
{
    return (uintptr_t)*frame_word(frame, binding->places[PLACE_OUTPUT]) + 1;
}

/* Calls the CPU library's routine and returns. It replaces the jump where work follows the call, or
 * where the re-entry guard must be set. */
static void target_call(const struct binding *binding, const struct frame *frame)
{
    typedef const void *w;
    w x[MAX_WORDS] = {0};
    for (int i = 0; i < binding->places[PLACE_END]; i++)
        x[i] = *frame_word(frame, i);
    if (binding->entry->convention == FORTRAN) {
        fortran_call(binding->target, x, binding->places[PLACE_END]);
        return;
    }
    caller.declined = reentry_guard(binding, frame);
    ((void (*)(w, w, w, w, w, w, w, w, w, w, w, w, w, w, double, double))binding->target)(
        x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12], x[13],
        frame->reals[0], frame->reals[1]);
    caller.declined = 0;
}

/* Calls the program's xerbla_, or else the CPU library's, for the argument at `position`. */
static void error_report(const struct call *call, int64_t position, const struct frame *frame)
{
    char name[ROUTINE_NAME_BYTES];
    routine_name(call->routine, call->type, name);
    for (char *letter = name; *letter; letter++)
        *letter = fortran_letter(letter);
    cpu_function handler = handler_resolve(frame->return_address);
    ((void (*)(const char *, const void *, size_t))(handler ? handler : cpu_require("xerbla_")))(
        name, &position, strlen(name));
}

/* Validates and computes a call whose binding has no target, from the CPU library's other
 * routines. */
static void call_run_without_target(const struct routed_call *routed, bool layout_is_valid,
                                    const struct frame *frame)
{
    const struct call *call = &routed->call;
    int invalid = call_invalid_argument(call);
    if (invalid || !layout_is_valid)
        error_report(call, invalid, frame);
    else if (call->m > 0 && call->n > 0)
        provider_run(routed->provider, call);
}

/* The slow path. Returns the routine to jump to, or NULL if the call is done. */
__attribute__((noinline)) static cpu_function call_route(const struct binding *binding,
                                                         const struct frame *frame)
{
    struct routed_call routed;
    routed.provider = binding->provider;
    caller.declined = 0;
    bool layout_is_valid = call_read(binding, frame, &routed.call);
    if (route(&routed, binding->entry->abi, layout_is_valid ? REASON_NONE : REASON_INVALID))
        return NULL;
    if (binding->may_jump && !routed.open)
        return binding->target;
    if (binding->target)
        target_call(binding, frame);
    else
        call_run_without_target(&routed, layout_is_valid, frame);
    if (routed.open)
        route_close(&routed);
    return NULL;
}

static cpu_function level3_enter(const struct binding *binding, const struct frame *frame)
{
    const struct entry *entry = binding->entry;
    if (!binding->target)
        return call_route(binding, frame);
    /* Re-entry guard: netlib's CBLAS calls the Fortran routine, which must not be routed or counted
     * as a second call. */
    if (entry->convention == FORTRAN && caller.declined == reentry_guard(binding, frame)) {
        caller.declined = 0;
        return binding->target;
    }
    uint64_t volume = volume_read(binding, frame);
    if (!caller_is_below_gate(entry->routine, entry->type, volume) ||
        !caller_passes(entry->routine, entry->type,
                       rows_power_of(volume >> binding->is_triangular)))
        return call_route(binding, frame);
    if (binding->may_jump)
        return binding->target;
    target_call(binding, frame);
    return NULL;
}

static void places_find(struct binding *binding)
{
    const struct entry *entry = binding->entry;
    enum argument listed[ROUTINE_MAX_ARGUMENTS];
    int count = routine_arguments(entry->routine, entry->type, listed);
    uint8_t place = (uint8_t)(entry->convention == CBLAS);
    for (int i = 0; i < count; i++) {
        if (listed[i] == ARG_M || (listed[i] == ARG_N && !binding->places[PLACE_M]))
            binding->places[PLACE_M] = place;
        if (listed[i] == ARG_N)
            binding->places[PLACE_N] = place;
        if (listed[i] == ARG_K || listed[i] == ARG_FLAG + FLAG_SIDE)
            binding->places[PLACE_K_OR_SIDE] = place;
        if (listed[i] == ARG_DATA + OPERAND_C)
            binding->places[PLACE_OUTPUT] = place;
        place = (uint8_t)(place + argument_is_word(entry, listed[i]));
    }
    binding->places[PLACE_END] = place;
}

static cpu_function level3_prepare(struct binding *binding)
{
    const struct entry *entry = binding->entry;
    bool is_openblas = binding->provider && provider_is_openblas(binding->provider);
    /* OpenBLAS's gemmt goes column by column, and in some versions refuses valid arguments. */
    if (entry->routine == ROUTINE_GEMMT && is_openblas)
        binding->target = NULL;
    /* A jump does not set the re-entry guard in caller.declined, so it suits only a CBLAS that
     * never calls the Fortran routine. OpenBLAS's own does not, but a separate CBLAS on top of it
     * does. */
    binding->may_jump = binding->target && (entry->convention == FORTRAN ||
                                            (is_openblas && binding->provider->has_gemm));
    binding->gate = ((int64_t)entry->routine * TYPE_COUNT + entry->type) * 8;
    binding->is_triangular = operations[routines[entry->routine].op].density < 1;
    places_find(binding);
#ifdef __x86_64__
    if (entry->routine == ROUTINE_GEMM && binding->may_jump && !binding->wide)
        return entry->convention == FORTRAN ? gemm_gate_fortran : gemm_gate_cblas;
#endif
    return binding_trampoline;
}

const struct entry_kind level3_kind = {level3_prepare, level3_enter, true};
