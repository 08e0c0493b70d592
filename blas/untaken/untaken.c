/* Times the large calls of routines that are not taken. Without a report, each name is one jump to
 * the CPU library. With one, size_gate.S sends small calls there, and large ones here. */
#include "blas/untaken/untaken.h"

#include "base/sizes.h"
#include "blas/lapack/arity.h"
#include "client/report/tally.h"
#include "settings/settings.h"

_Static_assert(offsetof(struct binding, places) == BINDING_PLACES, "size_gate.S reads this field");

void size_gate_fortran(void);
void size_gate_cblas(void);

#define AS_TYPE(name) void *
#define AS_FIELD(name) *name
#define AS_ARGUMENT(name) words.named.name

/* Calls the library's routine with the caller's own arguments, including Fortran's hidden string
 * lengths. A caller in C may have passed no lengths. The words read in their place are then those
 * that the routine would have found on the stack, so the sanitizers are off. */
__attribute__((no_sanitize("address", "thread"))) static void
target_call(const struct binding *binding, const struct frame *frame)
{
    union {
        void *list[ROUTINE_MAX_ARGUMENTS];
        struct {
            void LIST_24(AS_FIELD);
        } named;
    } words = {{0}};
    for (int i = 0; i < untaken_rows[binding->entry->untaken].words; i++)
        words.list[i] = *frame_word(frame, i);
    ((void (*)(LIST_24(AS_TYPE), double, double))binding->target)(LIST_24(AS_ARGUMENT),
                                                                  frame->reals[0], frame->reals[1]);
}

static cpu_function untaken_enter(const struct binding *binding, const struct frame *frame)
{
    const struct entry *entry = binding->entry;
    int lwork_place = untaken_rows[entry->untaken].lwork_places[type_is_complex(entry->type)];
    int64_t m = frame_integer(binding, frame, binding->places[0]);
    int64_t n = frame_integer(binding, frame, binding->places[1]);
    uint64_t elements = volume_of(m, n, 1);
    /* These calls are not timed: invalid ones, small ones, those inside a timed call, and workspace
     * queries. The gate is checked again, since a binding's first call bypasses size_gate.S. */
    if (m < 0 || n < 0 || elements < (uint64_t)binding->gate || timer_encloses(frame) ||
        (lwork_place && frame_integer(binding, frame, lwork_place) == -1))
        return binding->target;
    struct timer timer;
    struct counts_row *row = tally_untaken_start(&timer, entry->untaken, entry->type, m, n);
    target_call(binding, frame);
    tally_untaken_time(&timer, row);
    return NULL;
}

static cpu_function untaken_prepare(struct binding *binding)
{
    const struct untaken_row *row = &untaken_rows[binding->entry->untaken];
    if (!*settings_get()->report)
        return binding->target;
    bool has_layout = binding->entry->convention == CBLAS;
    binding->places[0] = (uint8_t)(row->m_place + has_layout);
    binding->places[1] = (uint8_t)(row->n_place + has_layout);
    binding->gate = (int64_t)row->least_order * row->least_order;
    return has_layout ? size_gate_cblas : size_gate_fortran;
}

const struct entry_kind untaken_kind = {untaken_prepare, untaken_enter};
