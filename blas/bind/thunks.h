/* A thunk is a stub without a name, whose binding serves one name on one CPU library. Thunks give a
 * name a different address for each library, so the address that is called tells which library the
 * caller has. */
#pragma once

#include "blas/entry.h"
#include "cpu/object.h"

/* The routine that a caller would have had without us. */
struct origin {
    cpu_function function; /* NULL if no library has it */
    /* The function's library. For a name that blasmux supplies, the library of the caller's dgemm.
     * May be NULL. */
    struct provider *provider;
};

/* The entry of an exported name, or NULL if the name has none. `self` is this copy of blasmux. */
struct entry *entry_named(const struct object *self, const char *name);

/* For a visitor: the binding of the thunk for this entry and origin, which is made at its first
 * use. NULL if the thunks are used up, or the origin has a function but no provider. */
struct binding *thunk_find(struct entry *entry, struct origin origin);

/* The address to call for the thunk that has this binding. */
cpu_function thunk_address(const struct binding *binding);

/* The origin that the thunk with this binding was made for. */
struct origin thunk_origin(const struct binding *binding);

/* Not for a visitor. The address of a thunk that serves `name` with `function`, of the library that
 * holds the address `library`. NULL if the name is not ours, or thunk_find fails. */
cpu_function thunk_make(const char *name, cpu_function function, const void *library);
