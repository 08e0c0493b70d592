/* Gives a name one address for each library that serves it, so that callers can be told apart. */
#pragma once

#include "blas/entry.h"
#include "cpu/object.h"

/* The routine that a caller would have had without us. */
struct origin {
    cpu_function function; /* NULL if no library has it */
    /* Its library. For a name that is ours to supply, that of the caller's dgemm. May be NULL. */
    struct provider *provider;
};

/* NULL if the name is not one of ours. `self` is this library. */
struct entry *entry_named(const struct object *self, const char *name);

/* For a visitor. Makes the thunk if it is new. NULL if none is left. */
struct binding *thunk_find(struct entry *entry, struct origin origin);

cpu_function thunk_address(const struct binding *binding);

/* What a thunk's binding was made for. */
struct origin thunk_origin(const struct binding *binding);

/* An entry without a name that serves the name on one library, or NULL. */
cpu_function thunk_make(const char *name, cpu_function function, const void *library);
