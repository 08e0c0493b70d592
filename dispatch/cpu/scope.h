/* Emulates the loader's symbol lookup, to find the definition that an object would have had without
 * blasmux. An object's scope is the list of objects that the loader searches for it. A copy of
 * blasmux that was linked, and not merely preloaded, has replaced a BLAS on the link line. Such a
 * copy stands for the family's default library, which is OpenBLAS. */
#pragma once

#include <limits.h>

#include "cpu/loaded.h"

struct definition {
    cpu_function function; /* NULL if there is none */
    int object;            /* that defines `function` */
    bool is_final;         /* every importer gets this result, whatever is loaded later */
    bool wants_default;    /* the search came to the default library, which we have not opened */
};

/* Asks whether an object was opened with RTLD_GLOBAL. Only the loader knows, and it cannot be
 * called during a visit. So a search that needs the answer fills in the query, and goes on as if
 * the object were local. scope_visit then gets the answer and repeats the search. */
struct scope_query {
    uint64_t version;      /* of the list in which `object` is an index */
    int object;            /* NO_OBJECT if no query is pending */
    cpu_function function; /* the object's definition of `name` */
    char name[SYMBOL_NAME_BYTES];
    char path[PATH_MAX]; /* of the object */
};

static inline bool scope_query_is_pending(const struct scope_query *query)
{
    return query && query->object != NO_OBJECT;
}

/* For a visitor: the definition of `name` that the object `importer` would have had. Definitions
 * that precede blasmux in the scope are skipped: they are wrappers, which would call us again.
 * `query` may be NULL. */
struct definition scope_find(struct process *process, int importer, enum abi abi, const char *name,
                             struct scope_query *query);

/* For a visitor: whether the object did not ask for blasmux. That is so if blasmux was loaded by
 * dlopen, not as the stand-in libblas.so.3, and is no dependency of the object's root. */
bool scope_is_outside(const struct process *process, int object);

/* For a visitor: the first definition in an object or its dependencies, skipping copies of
 * blasmux. */
struct definition scope_find_below(const struct process *process, int object, const char *name);

/* For a visitor: the first definition in any object that was loaded after blasmux, whatever its
 * scope. Objects that were loaded by the dlopen of `excluded_root` are skipped. */
struct definition scope_find_anywhere(const struct process *process, int excluded_root,
                                      const char *name);

typedef void scope_visitor(struct process *process, struct scope_query *query, void *argument);

/* Like process_visit, for a visitor that passes `query` to scope_find. While the visitor leaves
 * a query pending, this asks the loader, records the answer and runs the visitor again. A thread
 * that must not wait for the loader's lock asks nothing, and the visitor's second run gets NULL.
 * `may_wait` says that waiting is safe on this thread, as when it holds that lock already.
 * Otherwise only the main thread waits. */
void scope_visit(scope_visitor *visit, void *argument, bool may_wait);

/* Not for a visitor. Opens the family's default library for good. Returns an address in it, or NULL
 * if it cannot be opened now. */
const void *scope_open_default(enum abi abi);

/* Opens a library with RTLD_LOCAL, and never closes it. Returns an address in it, or NULL. */
const void *library_open(const char *path);
