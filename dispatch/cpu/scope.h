/* The definition that the loader would have given an object, had blasmux not been there. A copy of
 * blasmux that was linked, and not merely preloaded, has taken a BLAS's place, and stands for the
 * family's default library. */
#pragma once

#include <limits.h>

#include "cpu/loaded.h"

struct definition {
    cpu_function function; /* NULL if there is none */
    int object;
    bool is_final;      /* every object would get it, now and for good */
    bool wants_default; /* the default library would be asked for it, if that were held open */
};

/* Only the loader knows whether an object was opened with RTLD_GLOBAL, and it cannot be asked
 * during a visit. A search that needs to know sets `object`, and takes it to be local. */
struct scope_query {
    uint64_t version;
    int object;
    cpu_function function;
    char name[SYMBOL_NAME_BYTES];
    char path[PATH_MAX];
};

static inline bool scope_query_is_pending(const struct scope_query *query)
{
    return query && query->object != NO_OBJECT;
}

/* For a visitor. What comes before us in the scope is passed over: it is a wrapper, which would
 * call us again. `query` may be NULL. */
struct definition scope_find(struct process *process, int importer, enum abi abi, const char *name,
                             struct scope_query *query);

/* For a visitor: whether we came by dlopen, as an addition to the process and not as its
 * libblas.so.3, and this object's own dlopen did not need us. */
bool scope_is_outside(const struct process *process, int object);

/* For a visitor: the first definition in an object or in what it needs. */
struct definition scope_find_below(const struct process *process, int object, const char *name);

/* For a visitor: the first definition after us in any scope, outside what one dlopen brought. */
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

/* dlopen, for good, giving an address in the library or NULL. */
const void *library_open(const char *path);
