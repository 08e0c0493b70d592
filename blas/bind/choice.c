/* Adds to the loader's rules those for routines that a library may lack, and for callers that were
 * linked with no library at all. */
#include "blas/bind/choice.h"

#include "blas/forward/supplied.h"
#include "cpu/chosen.h"

/* gemmt is ours to supply, so it is no reason to load a second library. */
bool entry_is_optional(const struct entry *entry)
{
    return entry->kind ? entry->routine == ROUTINE_GEMMT : supplied_find(entry->name) != NULL;
}

struct choice choice_make(struct process *process, int importer, const struct entry *entry,
                          struct scope_query *query)
{
    char gemm[SYMBOL_NAME_BYTES];
    struct definition found = scope_find(process, importer, entry->abi, entry->name, query);
    bool optional = !found.function && entry_is_optional(entry);
    const char *sought = optional ? abi_spell(entry->abi, "dgemm_", gemm) : entry->name;
    if (optional)
        found = scope_find(process, importer, entry->abi, sought, query);
    struct choice choice = {.is_in_scope = found.function != NULL, .is_final = found.is_final};
    if (!found.function) {
        found = scope_find_anywhere(process, chosen_object(process), sought);
        /* Only the plain names are sure to have no library but the chosen one. */
        choice.is_final &= !found.function && entry->abi == ABI_LP64;
    }
    if (found.function) {
        choice.origin.provider = provider_of(process, found.object, entry->abi);
        choice.origin.function = optional
                                     ? scope_find_below(process, found.object, entry->name).function
                                     : found.function;
        choice.is_final &= choice.origin.provider != NULL;
    }
    return choice;
}

/* With no thunk left, the slot gets the library's own routine, and is no longer offloaded. */
bool choice_store(struct choice choice, struct entry *entry, const struct object *importer,
                  _Atomic cpu_function *slot)
{
    if (choice.is_final || !choice.is_in_scope || !choice.origin.provider)
        return false;
    struct binding *binding = thunk_find(entry, choice.origin);
    cpu_function target = binding ? thunk_address(binding) : choice.origin.function;
    if (target)
        object_redirect(importer, slot, target);
    return target != NULL;
}
