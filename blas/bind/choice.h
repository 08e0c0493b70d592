/* The routine that an object would have had under one of our names. */
#pragma once

#include "blas/bind/thunks.h"
#include "cpu/scope.h"

struct choice {
    struct origin origin;
    bool is_in_scope; /* the importer's own, and not just the first that is loaded */
    bool is_final;
};

/* Whether the entry's routine can be done without, where the caller's library lacks it. */
bool entry_is_optional(const struct entry *entry);

/* For a visitor. `question` is as for scope_find. */
struct choice choice_make(struct process *process, int importer, const struct entry *entry,
                          struct scope_query *query);

/* For a visitor. Points the importer's slot at a thunk for the choice, unless the name itself
 * serves as well. Returns whether it did. */
bool choice_store(struct choice choice, struct entry *entry, const struct object *importer,
                  _Atomic cpu_function *slot);
