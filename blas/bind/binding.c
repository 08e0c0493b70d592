/* Completes a binding at its first call: chooses the CPU routine, and learns the caller's integer
 * width. Our constructor has opened the libraries that linked callers need, so their first call
 * needs neither the loader's lock nor a free descriptor. */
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

/* A process may hold several copies of blasmux. The loader binds this symbol in all of them to the
 * first copy's, so the others get their thunks from that copy, and all share one client. */
EXPORT extern cpu_function (*blasmux_private_thunk)(const char *, cpu_function, const void *);
cpu_function (*blasmux_private_thunk)(const char *, cpu_function, const void *) = thunk_make;

/* Opens the default library of each family in which blasmux has replaced a BLAS on a link line, at
 * the time when the loader would have opened that BLAS. Then starts the load hook. */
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

/* The entry's routine in `library` or its dependencies. `library` may be NULL. */
static struct origin origin_in(struct provider *library, const struct entry *entry)
{
    union pointer found = {.function = library ? provider_find(library, entry->name) : NULL};
    struct provider *holder = provider_at(found.data, entry->abi);
    return (struct origin){found.function, holder ? holder : library};
}

/* Chooses between the caller's `own` routine, that of BLASMUX_CPU_BLAS and the default library's.
 * BLASMUX_CPU_BLAS replaces only what comes from a BLAS or a LAPACK, and never the program's own
 * xerbla_ or helpers. */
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
    /* No loaded library has the name: the caller found it with dlsym and did not link to it, or is
     * calling before our constructor has run. */
    return origin_in(provider_at(scope_open_default(entry->abi), entry->abi), entry);
}

/* Fills in `draft`, a private copy of a binding, and returns the value for its `code`. In any copy
 * of blasmux but the first, a name that has a kind is bound to a thunk of the first. */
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
    /* The library's routine comes before ours of supplied.c. netlib's CBLAS calls those routines,
     * and ours call CBLAS, which would be a loop. */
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
    draft->width_is_known = width != WIDTH_UNKNOWN;
    return entry->kind->prepare(draft);
}

struct publication {
    struct binding *binding;
    const struct binding *draft;
};

/* A visitor only for process_visit's mutex: of the threads that race to complete a binding, the
 * first wins. The atomic stores to `code` and `is_complete` come last, and release the other fields
 * to the stubs and to binding_enter. */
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
    binding->width_is_known = draft->width_is_known;
    binding->may_jump = draft->may_jump;
    binding->is_triangular = draft->is_triangular;
    memcpy(binding->places, draft->places, sizeof binding->places);
    binding->dimension_mask = draft->dimension_mask;
    binding->flag_mask = draft->flag_mask;
    binding->code = draft->code;
    binding->is_complete = true;
}

/* Returns the routine for a call that a library makes to one of our names while this thread probes
 * it, or NULL if the call is to do nothing. No binding is completed. */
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

/* The slow path. `binding` is an entry's own or a thunk's. If binding_resolve has no thunk left,
 * the draft serves this one call. */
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

/* Called by the trampoline. Returns the routine to jump to, or NULL if the call is finished. The
 * acquire pairs with the store to `is_complete` in draft_publish. */
cpu_function binding_enter(struct binding *binding, const struct frame *frame)
{
    return atomic_load_explicit(&binding->is_complete, memory_order_acquire)
               ? binding_follow(binding, frame)
               : binding_complete(binding, frame);
}
