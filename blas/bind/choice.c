/* Adds two rules to the loader's (cpu/scope.h). A routine that blasmux can supply, and that the
 * scope lacks, goes with the library of the caller's dgemm_. A caller with no library in its scope
 * gets the first that is loaded anywhere. */
#include "blas/bind/choice.h"

#include "blas/forward/supplied.h"
#include "cpu/chosen.h"

/* blasmux computes gemmt from gemm, so a missing gemmt is no reason to load a second library. */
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
        /* Finding nothing is final only for the plain names, which alone are sure to have no
         * library but the chosen one. */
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

/* If the thunks are used up, the slot gets the library's own routine, and calls through it are not
 * offloaded. */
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
