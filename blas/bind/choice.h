/* Chooses the CPU routine that an object would have had under one of our names. */
#pragma once

#include "blas/bind/thunks.h"
#include "cpu/scope.h"

struct choice {
    struct origin origin;
    bool is_in_scope; /* the origin is in the importer's scope, not just somewhere in the process */
    bool is_final;    /* every importer gets this choice, whatever is loaded later */
};

/* Whether blasmux supplies the entry's routine itself if the caller's library lacks it. */
bool entry_is_optional(const struct entry *entry);

/* For a visitor. `query` is as for scope_find. */
struct choice choice_make(struct process *process, int importer, const struct entry *entry,
                          struct scope_query *query);

/* For a visitor. Points the importer's slot at a thunk for the choice, and returns whether it tried
 * to. A final choice, or one outside the importer's scope, needs no thunk: the slot is left to
 * point at the name's stub. */
bool choice_store(struct choice choice, struct entry *entry, const struct object *importer,
                  _Atomic cpu_function *slot);
