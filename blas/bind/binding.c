/* Completes a binding at its first call: chooses the routine, and learns the caller's integer
 * width. Whatever has to be opened was opened when we were loaded, so a first call needs neither
 * the loader's lock nor a descriptor. */
#include <errno.h>

#include "blas/bind/choice.h"
#include "blas/bind/handler.h"
#include "blas/bind/load_hook.h"
#include "blas/bind/resolve.h"
#include "blas/forward/supplied.h"
#include "client/host/state.h"
#include "cpu/chosen.h"
#include "cpu/library.h"
#include "cpu/probe.h"
#include "cpu/scope.h"

_Static_assert(offsetof(struct binding, target) == BINDING_TARGET &&
                   offsetof(struct binding, gate) == BINDING_GATE &&
                   sizeof(struct binding) == BINDING_BYTES,
               "the assembly reads these");
_Static_assert(sizeof(struct frame) == (REGISTER_WORDS + 10) * sizeof(void *),
               "the trampoline writes this");

cpu_function binding_enter(struct binding *binding, const struct frame *frame);

/* The loader gives every copy of blasmux the first one's, so that they share one client. */
EXPORT extern cpu_function (*blasmux_private_thunk)(const char *, cpu_function, const void *);
cpu_function (*blasmux_private_thunk)(const char *, cpu_function, const void *) = thunk_make;

/* As the loader would have opened the library in whose place we were linked. */
__attribute__((constructor)) static void libraries_open(void)
{
    int saved_errno = errno;
    unsigned families = default_libraries_wanted();
    for (enum abi abi = 0; abi < ABI_COUNT; abi++)
        if (families >> abi & 1)
            handler_redirect(scope_open_default(abi));
    chosen_open_early();
    load_hook_start();
    errno = saved_errno;
}

static struct origin origin_in(struct provider *library, const struct entry *entry)
{
    union pointer found = {.function = library ? provider_find(library, entry->name) : NULL};
    struct provider *holder = provider_at(found.data, entry->abi);
    return (struct origin){found.function, holder ? holder : library};
}

/* Applies BLASMUX_CPU_BLAS. The program's own handlers and helpers are not its to replace. */
static struct origin origin_override(struct origin own, const struct entry *entry)
{
    bool optional = entry_is_optional(entry);
    if (own.provider && !own.provider->is_numerical)
        return own;
    struct origin chosen = origin_in(chosen_replacement(own.provider, entry->abi), entry);
    if (chosen.function || (chosen.provider && optional))
        return chosen;
    if (own.function || (own.provider && optional))
        return own;
    /* A name that was looked up, not linked, or a call from before our constructor. */
    return origin_in(provider_at(scope_open_default(entry->abi), entry->abi), entry);
}

/* Returns the binding's code. */
static cpu_function binding_draft(struct binding *draft, struct origin own)
{
    const struct entry *entry = draft->entry;
    if (entry->kind && blasmux_private_thunk != thunk_make) {
        draft->target = blasmux_private_thunk(entry->name, own.function,
                                              own.provider ? own.provider->address : NULL);
        if (draft->target)
            return draft->target;
    }
    struct origin origin = origin_override(own, entry);
    /* The library's own comes first, because netlib's CBLAS is built on these and ours on CBLAS. */
    draft->target = origin.function || entry->kind ? origin.function : supplied_find(entry->name);
    draft->provider = origin.provider;
    if (!draft->target && !(entry->kind && entry->kind->computes))
        cpu_exit_missing(entry->name);
    cpu_library_note(origin.provider);
    if (!entry->kind)
        return draft->target;
    enum width width = own.provider ? probe_width(own.provider) : WIDTH_UNKNOWN;
    if (!width && origin.provider)
        width = probe_width(origin.provider);
    draft->wide = width == WIDTH_64 || abi_is_wide(entry->abi);
    draft->width_is_sure = width != WIDTH_UNKNOWN;
    return entry->kind->prepare(draft);
}

struct publication {
    struct binding *binding;
    const struct binding *draft;
};

static void draft_publish(struct process *process, void *argument)
{
    (void)process;
    struct binding *binding = ((struct publication *)argument)->binding;
    const struct binding *draft = ((struct publication *)argument)->draft;
    if (binding->is_complete)
        return;
    binding->target = draft->target;
    binding->gate = draft->gate;
    binding->provider = draft->provider;
    binding->wide = draft->wide;
    binding->width_is_sure = draft->width_is_sure;
    binding->may_jump = draft->may_jump;
    binding->is_triangular = draft->is_triangular;
    memcpy(binding->places, draft->places, sizeof binding->places);
    binding->size_mask = draft->size_mask;
    binding->flag_mask = draft->flag_mask;
    binding->code = draft->code;
    binding->is_complete = true;
}

/* For what a library calls while we probe it. */
static cpu_function probe_forward(const struct entry *entry, struct origin own)
{
    if (entry->kind && probe_note_reentry())
        return NULL;
    cpu_function function =
        own.function ? own.function : provider_find(probe_in_progress(), entry->name);
    function = function ? function : supplied_find(entry->name);
    if (!function)
        cpu_exit_missing(entry->name);
    return function;
}

static cpu_function binding_follow(const struct binding *binding, const struct frame *frame)
{
    return binding->code == binding->target ? binding->target
                                            : binding->entry->kind->enter(binding, frame);
}

__attribute__((noinline)) static cpu_function binding_complete(struct binding *binding,
                                                               const struct frame *frame)
{
    struct host_state saved = host_state_save();
    struct entry *entry = binding->entry;
    struct origin own = {0};
    if (binding == &entry->binding)
        binding = binding_resolve(entry, frame->return_address, &own);
    else
        own = thunk_origin(binding);
    if (probe_in_progress()) {
        cpu_function function = probe_forward(entry, own);
        host_state_restore(saved);
        return function;
    }
    struct binding draft = {.entry = entry};
    if (!binding || !binding->is_complete)
        draft.code = binding_draft(&draft, own);
    if (binding && !binding->is_complete)
        process_visit(draft_publish, &(struct publication){binding, &draft});
    host_state_restore(saved);
    return binding_follow(binding ? binding : &draft, frame);
}

/* Called by the trampoline. */
cpu_function binding_enter(struct binding *binding, const struct frame *frame)
{
    return atomic_load_explicit(&binding->is_complete, memory_order_acquire)
               ? binding_follow(binding, frame)
               : binding_complete(binding, frame);
}
