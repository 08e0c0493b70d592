/* Points an object's slots at thunks while dlopen loads it, before any of its code can call through
 * them or copy them. So its calls never have to be told apart by their return address.
 *
 * The C library's start files give every object an _init that calls __gmon_start__, gprof's hook,
 * if something defines it. That happens after relocation and before the object's constructors, and
 * the thread holds the loader's lock, so it may ask the loader. A program that is built for gprof
 * defines the hook itself. Its objects, and any without the start files, are left to resolve.c. */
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

/* Without a visit, which lists every object and waits for a fork: most objects import no BLAS. */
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
    bool is_unbound;      /* the loader binds it lazily, and has not yet */
    union pointer target; /* what it is bound to, or would be */
};

/* For a slot that the loader gives to another library. The choice is empty unless the target is
 * that library's routine of this name: it may be a thunk by now, or data that the program has set.
 */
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

/* An object that was opened with RTLD_DEEPBIND takes its own library's routine before a global
 * one's. The loader does not say which were, so an unbound slot is left to it where that matters.
 */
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

/* The program's first libraries call it before any constructor has run, a sanitizer's included. */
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
