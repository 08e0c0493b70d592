/* Points an object's import slots at thunks while dlopen loads it, before any of its code can call
 * through them or copy them. So the object's calls never have to be told apart by their return
 * address.
 *
 * The C library's start files give every object an _init that calls __gmon_start__, gprof's hook,
 * if some object defines it. blasmux does. The call comes after relocation and before the object's
 * constructors. The thread holds the loader's lock, which is recursive, so it may call dlsym and
 * dlopen. A program that is built for gprof defines the hook itself. That program's objects, and
 * any without the start files, are left to resolve.c. */
#include "blas/bind/load_hook.h"

#include <dlfcn.h>
#include <errno.h>

#include "blas/bind/choice.h"
#include "blas/julia/lookup.h"
#include "client/job/rank_registry.h"
#include "cpu/provider.h"

EXPORT void load_hook(void) __asm__("__gmon_start__");

static struct object self;
static atomic_bool is_started, wraps_all;

struct object_search {
    const void *address;
    struct object object;
};

static int object_locate(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct object_search *search = argument;
    struct object object = {.base = info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    if (!object_holds(&object, search->address))
        return 0;
    search->object = object_read(info);
    return 1;
}

/* The object that holds the address. This avoids process_visit, which lists every object and waits
 * for a fork, since most objects import no BLAS. */
static struct object object_at(const void *address)
{
    struct object_search search = {address};
    dl_iterate_phdr(object_locate, &search);
    return search.object;
}

struct redirection {
    const struct object *importer;
    struct entry *entry;
    _Atomic cpu_function *slot;
    bool is_unbound;      /* the slot is bound lazily, and is not bound yet */
    union pointer target; /* what the loader has bound the slot to, or would */
};

/* The choice for a slot that the loader binds to another library than blasmux. It is empty unless
 * the target is that library's routine of this name: the slot may already hold a thunk, or be a
 * variable that the program has set. */
static struct choice choice_of_loader(struct process *process,
                                      const struct redirection *redirection)
{
    int object = process_locate(process, redirection->target.data);
    if (object == NO_OBJECT || process->objects[object].is_ours ||
        object_find(&process->objects[object].object, redirection->entry->name) !=
            redirection->target.function)
        return (struct choice){0};
    return (struct choice){
        {redirection->target.function, provider_of(process, object, redirection->entry->abi)},
        .is_in_scope = true};
}

/* An object that was opened with RTLD_DEEPBIND prefers its own library's routine to a global one,
 * and the loader does not tell which objects were. So if `own` differs from the choice, an unbound
 * slot is left for the loader to bind. */
static void redirection_make(struct process *process, struct scope_query *query, void *argument)
{
    const struct redirection *redirection = argument;
    int importer = process_locate(process, redirection->importer->dynamic);
    if (importer == NO_OBJECT)
        return;
    struct choice choice = redirection->target.function == redirection->entry->stub
                               ? choice_make(process, importer, redirection->entry, query)
                               : choice_of_loader(process, redirection);
    if (scope_query_is_pending(query))
        return;
    cpu_function own =
        redirection->is_unbound
            ? scope_find_below(process, process->objects[importer].root, redirection->entry->name)
                  .function
            : NULL;
    if (!own || own == choice.origin.function)
        choice_store(choice, redirection->entry, redirection->importer, redirection->slot);
}

static void import_redirect(void *importer, struct slot_import import)
{
    struct entry *entry = entry_named(&self, import.name);
    if (!entry)
        return;
    bool is_unbound = object_slot_is_unbound(importer, import);
    union pointer target = {.function = *import.slot};
    if (is_unbound)
        target.data = dlsym(RTLD_DEFAULT, import.name);
    if (target.function != entry->stub && !(wraps_all && entry->kind))
        return;
    struct redirection redirection = {importer, entry, import.slot, is_unbound, target};
    scope_visit(redirection_make, &redirection, true);
}

__attribute__((noinline)) void load_hook_run(const void *address)
{
    int saved_errno = errno;
    struct object object = object_at(address);
    object_visit_imports(&object, import_redirect, &object);
    if (object_find(&object, "MPI_Init"))
        rank_registry_note_mpi();
    if (julia_redirect)
        julia_redirect(&object);
    errno = saved_errno;
}

/* The libraries that are loaded at the program's start call the hook before any constructor has
 * run, a sanitizer's included. So this function is not instrumented. */
__attribute__((no_sanitize("address", "thread", "undefined"))) void load_hook(void)
{
    if (is_started)
        load_hook_run(__builtin_return_address(0));
}

void load_hook_start(void)
{
    self = object_at(&self);
    is_started = true;
}

void load_hook_wrap_all(void)
{
    wraps_all = true;
}
