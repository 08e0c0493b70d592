/* Binds the objects that load_hook.c has not seen, at a first call. The return address alone does
 * not identify the caller, since a wrapper may make a tail call. So the importers' slots are
 * rewritten to point at thunks. A call that still reaches the name's stub came through a slot that
 * is not yet rewritten, or through a copied pointer. All tables here change only during a visit. */
#include "blas/bind/resolve.h"

#include "blas/bind/choice.h"
#include "cpu/scope.h"

/* Imports past this many are not listed, so their callers are identified by return address only. */
enum { MAX_IMPORTS = INT16_MAX };

/* Every import slot in the process that is for one of our names. */
static struct import {
    _Atomic cpu_function *slot;
    struct entry *entry;
    int16_t object;
    int16_t next; /* the entry's previously listed import, as an index + 1; 0 ends the list */
    bool is_call; /* as in struct slot_import */
} imports[MAX_IMPORTS];

static int16_t import_count;
/* How many slots import_redirect has rewritten: on all threads, and on this one. The two differ
 * once another thread has rewritten any. */
static uint64_t rewrites;
static _Thread_local uint64_t own_rewrites;

struct import_scan {
    const struct process *process;
    int16_t object;
};

static void import_list(void *argument, struct slot_import found)
{
    const struct import_scan *scan = argument;
    struct entry *entry =
        entry_named(&scan->process->objects[scan->process->self].object, found.name);
    if (!entry || import_count == MAX_IMPORTS)
        return;
    imports[import_count] =
        (struct import){found.slot, entry, scan->object, entry->first_import, found.is_call};
    entry->first_import = ++import_count;
}

/* Rebuilds `imports` if objects have been loaded or unloaded since the last time. */
static void imports_list(const struct process *process)
{
    static uint64_t version;
    if (version == process->version)
        return;
    version = process->version;
    while (import_count)
        imports[--import_count].entry->first_import = 0;
    for (struct import_scan scan = {process, 0}; scan.object < process->count; scan.object++)
        object_visit_imports(&process->objects[scan.object].object, import_list, &scan);
}

static bool import_leads_to_name(const struct import *import)
{
    return atomic_load_explicit(import->slot, memory_order_relaxed) == import->entry->stub;
}

/* Returns the choice of the object that really made the call. `own` is the choice of `object`,
 * which holds the return address. That object may be the caller if its slot still leads to the
 * stub, if it may have copied the slot, or if another thread may have rewritten the slot after this
 * call read it.
 *
 * Otherwise a wrapper made a tail call, through a slot that still leads to the stub. If any such
 * importer has the same library as `object`, that library is taken. If not, the library of the most
 * recently loaded one is. */
static struct choice caller_identify(struct process *process, const struct entry *entry, int object,
                                     struct choice own, struct scope_query *query)
{
    struct choice newest = {0};
    for (int16_t at = entry->first_import; at; at = imports[at - 1].next) {
        const struct import *import = &imports[at - 1];
        bool leads = import_leads_to_name(import);
        if (import->object == object && (leads || !import->is_call || rewrites != own_rewrites))
            return own;
        if (!leads)
            continue;
        struct choice other = choice_make(process, import->object, entry, query);
        if (own.is_in_scope && other.origin.provider == own.origin.provider)
            return own;
        newest = newest.is_in_scope ? newest : other;
    }
    return newest.is_in_scope ? newest : own;
}

static void import_redirect(struct process *process, const struct import *import,
                            struct scope_query *query)
{
    if (!import_leads_to_name(import) || scope_query_is_pending(query))
        return;
    struct choice choice = choice_make(process, import->object, import->entry, query);
    if (!scope_query_is_pending(query) &&
        choice_store(choice, import->entry, &process->objects[import->object].object,
                     import->slot)) {
        rewrites++;
        own_rewrites++;
    }
}

/* Redirects every import if the list of objects has changed, and this entry's imports in any case:
 * the loader may have bound one of its slots lazily since the last time. */
static void imports_redirect(struct process *process, const struct entry *entry,
                             struct scope_query *query)
{
    static uint64_t version;
    for (int i = 0; version != process->version && i < import_count; i++)
        import_redirect(process, &imports[i], query);
    for (int16_t at = entry->first_import; at; at = imports[at - 1].next)
        import_redirect(process, &imports[at - 1], query);
    if (!scope_query_is_pending(query))
        version = process->version;
}

struct resolution {
    struct entry *entry;
    const void *return_address;
    bool is_identified; /* `choice` and `binding` are set; a repeated visit only redirects */
    struct choice choice;
    struct binding *binding;
};

/* The object whose scope decides the call, which is usually the one at the return address. If that
 * object did not ask for blasmux and does not import the name, it got the name by dlsym on our
 * handle, and our own scope decides. */
static int importer_locate(const struct process *process, const struct resolution *resolution)
{
    int object = process_locate_caller(process, resolution->return_address);
    if (!scope_is_outside(process, object))
        return object;
    imports_list(process);
    for (int16_t at = resolution->entry->first_import; at; at = imports[at - 1].next)
        if (imports[at - 1].object == object)
            return object;
    return process->self;
}

/* Whether, after a late dlopen of blasmux, an importer that may have another library can still
 * reach the name's stub. The entry's own binding must then stay incomplete. */
static bool name_has_other_provider(struct process *process, const struct entry *entry)
{
    if (process->self < process->initial)
        return false;
    imports_list(process);
    for (int16_t at = entry->first_import; at; at = imports[at - 1].next) {
        const struct import *import = &imports[at - 1];
        struct slot_import slot = {entry->name, import->slot, import->is_call};
        if ((import_leads_to_name(import) ||
             object_slot_is_unbound(&process->objects[import->object].object, slot)) &&
            !choice_make(process, import->object, entry, NULL).is_final)
            return true;
    }
    return false;
}

static void resolution_make(struct process *process, struct scope_query *query, void *argument)
{
    struct resolution *resolution = argument;
    if (!resolution->is_identified) {
        int object = importer_locate(process, resolution);
        resolution->choice = choice_make(process, object, resolution->entry, query);
        if (resolution->choice.is_final && !name_has_other_provider(process, resolution->entry)) {
            resolution->binding = &resolution->entry->binding;
            return;
        }
        imports_list(process);
        resolution->choice =
            caller_identify(process, resolution->entry, object, resolution->choice, query);
        if (scope_query_is_pending(query))
            return;
        resolution->is_identified = true;
        resolution->binding = thunk_find(resolution->entry, resolution->choice.origin);
    }
    imports_list(process);
    imports_redirect(process, resolution->entry, query);
}

struct binding *binding_resolve(struct entry *entry, const void *return_address,
                                struct origin *origin)
{
    struct resolution resolution = {entry, return_address};
    scope_visit(resolution_make, &resolution, false);
    *origin = resolution.choice.origin;
    return resolution.binding;
}

static void wanted_families_find(struct process *process, void *argument)
{
    unsigned *families = argument;
    *families = scope_find(process, process->self, ABI_LP64, "dgemm_", NULL).wants_default;
    bool linked = false;
    for (int i = 0; i < process->count; i++)
        linked |= process->objects[i].is_ours && process->objects[i].is_needed;
    if (!linked)
        return;
    imports_list(process);
    for (const struct import *import = imports; import < imports + import_count; import++) {
        const struct entry *entry = import->entry;
        if (!(*families >> entry->abi & 1) && !entry_is_optional(entry) &&
            scope_find(process, import->object, entry->abi, entry->name, NULL).wants_default)
            *families |= 1U << entry->abi;
    }
}

unsigned default_libraries_wanted(void)
{
    unsigned families = 0;
    process_visit(wanted_families_find, &families);
    return families;
}
