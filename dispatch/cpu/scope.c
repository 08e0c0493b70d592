/* Follows the loader's order of lookup: first the objects that were loaded at the program's start,
 * then those opened with RTLD_GLOBAL, and then the closure of the importer's root. */
#include "cpu/scope.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sizes.h"

static const char *const default_libraries[ABI_COUNT] = {
    [ABI_LP64] = "libopenblas.so.0", [ABI_ILP64] = "libopenblas64_.so.0"};
/* On RHEL and its kin, default_libraries are the serial builds of OpenBLAS. These pthreads and
 * OpenMP builds are in the same folder, and are preferred. */
static const char *const threaded_libraries[ABI_COUNT][2] = {
    [ABI_LP64] = {"libopenblasp.so.0", "libopenblaso.so.0"},
    [ABI_ILP64] = {"libopenblasp64_.so.0", "libopenblaso64_.so.0"}};
/* An address in each family's default library, once scope_open_default has opened it. */
static const void *_Atomic default_addresses[ABI_COUNT];

static const struct link_map *map_open(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *map = NULL;
    return library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map : NULL;
}

const void *library_open(const char *path)
{
    const struct link_map *map = map_open(path);
    return map ? map->l_ld : NULL;
}

/* Returns an address in the default library, or NULL. If the search path gives a serial build, a
 * threaded one is looked for only in the same folder, so that the system's OpenBLAS does not
 * displace that of an environment module. */
static const void *default_open(enum abi abi)
{
    const struct link_map *plain = map_open(default_libraries[abi]);
    const char *found = plain ? plain->l_name : "";
    const void *threaded = NULL;
    for (int i = 0; i < LENGTH(threaded_libraries[abi]) && !threaded; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s", (int)(basename(found) - found), found,
                 threaded_libraries[abi][i]);
        threaded = library_open(path);
    }
    dlerror(); /* clears our errors, so that the program's dlerror does not see them */
    return threaded || !plain ? threaded : plain->l_ld;
}

const void *scope_open_default(enum abi abi)
{
    const void *opened =
        !default_addresses[abi] && default_libraries[abi] ? default_open(abi) : NULL;
    if (opened)
        default_addresses[abi] = opened;
    return default_addresses[abi];
}

static struct definition definition_in(const struct process *process, int object, const char *name)
{
    const struct loaded *loaded = &process->objects[object];
    return (struct definition){loaded->is_ours ? NULL : object_find(&loaded->object, name), object};
}

struct definition scope_find_below(const struct process *process, int object, const char *name)
{
    static struct closure closure;
    struct definition found = {0};
    closure_build(process, object, &closure);
    for (int i = 0; i < closure.count && !found.function; i++)
        found = definition_in(process, closure.members[i], name);
    return found;
}

struct definition scope_find_anywhere(const struct process *process, int excluded_root,
                                      const char *name)
{
    struct definition found = {0};
    for (int i = process->self + 1; i < process->count && !found.function; i++)
        if (!process->objects[i].root || process->objects[i].root != excluded_root)
            found = definition_in(process, i, name);
    return found;
}

struct scope_search {
    struct process *process;
    enum abi abi;
    const char *name;
    bool met_linked;    /* the search has passed a copy of blasmux for which copy_is_linked holds */
    bool wants_default; /* as in struct definition */
};

static bool copy_stands_in(const struct loaded *copy)
{
    return strcmp(copy->object.soname, "libblas.so.3") == 0;
}

/* Whether the object is a copy of blasmux that exports `name` and has replaced a BLAS: another
 * object needs it, or dlopen loaded it. The test for ddot_ rules out libblasmux_preload, which
 * lacks most of level 1 and so replaces no BLAS. */
static bool copy_is_linked(const struct loaded *copy, const char *name)
{
    return copy->is_ours && (copy->is_needed || copy->root) &&
           object_find(&copy->object, "ddot_") && object_find(&copy->object, name);
}

/* Searches the family's default library, if it is loaded. The result is final only if we hold that
 * library open. */
static struct definition default_search(struct scope_search *search)
{
    const struct process *process = search->process;
    const char *library = default_libraries[search->abi];
    const void *opened = default_addresses[search->abi];
    int object = opened    ? process_locate(process, opened)
                 : library ? process_find(process, library)
                           : NO_OBJECT;
    search->wants_default = library && !opened;
    if (object == NO_OBJECT)
        return (struct definition){0};
    struct definition found = scope_find_below(process, object, search->name);
    found.is_final = opened != NULL;
    return found;
}

/* Searches `scope` from the index `first` on. At the stand-in the default library is searched at
 * once, since the program asked for a libblas.so.3 there. After a linked libblasmux.so, the
 * libraries that follow it on the link line come first, and the default library last. */
static struct definition members_search(struct scope_search *search, const struct closure *scope,
                                        int first)
{
    struct definition found = {0};
    for (int i = first; i < scope->count && !found.function; i++) {
        const struct loaded *loaded = &search->process->objects[scope->members[i]];
        found = definition_in(search->process, scope->members[i], search->name);
        found.is_final = !loaded->root;
        if (copy_is_linked(loaded, search->name)) {
            search->met_linked = true;
            found = copy_stands_in(loaded) ? default_search(search) : found;
        }
    }
    return found.function || !search->met_linked ? found : default_search(search);
}

/* Searches the objects that were opened with RTLD_GLOBAL. `own` is the closure of the importer's
 * root. The first object outside `own` that has the name, and whose mode is unknown, is put in
 * `query`. */
static struct definition globals_search(const struct scope_search *search,
                                        const struct closure *own, struct scope_query *query)
{
    struct process *process = search->process;
    /* An importer whose closure has the name sees only the global objects that were loaded before
     * it. Any other must be bound lazily, and so sees later ones too. */
    int root = own->members[0];
    int end =
        root && scope_find_below(process, root, search->name).function ? root : process->count;
    for (int i = process->initial; i < end; i++) {
        struct loaded *loaded = &process->objects[i];
        struct definition found = definition_in(process, i, search->name);
        if (!found.function || loaded->rtld_mode == OPENED_LOCAL)
            continue;
        if (loaded->rtld_mode == OPENED_GLOBAL)
            return found;
        if (query && query->object == NO_OBJECT && closure_index(own, i) == NO_OBJECT) {
            query->version = process->version;
            query->object = i;
            query->function = found.function;
            snprintf(query->name, sizeof query->name, "%s", search->name);
            snprintf(query->path, sizeof query->path, "%s", loaded->object.path);
        }
    }
    return (struct definition){0};
}

/* For when blasmux was loaded at the program's start, and so is in every object's scope. */
static struct definition early_search(struct scope_search *search, int importer,
                                      struct scope_query *query)
{
    static struct closure scope;
    const struct process *process = search->process;
    for (scope.count = 0; scope.count < process->initial; scope.count++)
        scope.members[scope.count] = (int16_t)scope.count;
    struct definition found = members_search(search, &scope, process->self);
    if (found.function)
        return found;
    bool linked = search->met_linked;
    search->met_linked = false;
    closure_build(process, process->objects[importer].root, &scope);
    found = globals_search(search, &scope, query);
    if (!found.function && scope.members[0])
        found = members_search(search, &scope, 0);
    found.is_final = !found.function && linked;
    return found;
}

bool scope_is_outside(const struct process *process, int object)
{
    static struct closure scope;
    if (process->self < process->initial || copy_stands_in(&process->objects[process->self]))
        return false;
    closure_build(process, process->objects[object].root, &scope);
    return closure_index(&scope, process->self) == NO_OBJECT;
}

/* For when blasmux was loaded by dlopen. An object that did not ask for blasmux reaches it only
 * through RTLD_GLOBAL, and keeps the library that it was linked with. */
static struct definition late_search(struct scope_search *search, int importer)
{
    static struct closure scope;
    const struct process *process = search->process;
    const struct loaded *self = &process->objects[process->self];
    if (scope_is_outside(process, importer)) {
        struct definition own =
            scope_find_below(process, process->objects[importer].root, search->name);
        if (own.function)
            return own;
    }
    closure_build(process, process->objects[importer].root, &scope);
    if (closure_index(&scope, process->self) == NO_OBJECT)
        closure_build(process, self->root, &scope);
    int index = closure_index(&scope, process->self);
    struct definition found = members_search(search, &scope, index == NO_OBJECT ? 0 : index);
    found.is_final = (found.is_final || !found.function) && search->met_linked &&
                     (copy_stands_in(self) || !self->is_needed);
    return found;
}

struct definition scope_find(struct process *process, int importer, enum abi abi, const char *name,
                             struct scope_query *query)
{
    struct scope_search search = {process, abi, name};
    struct definition found = process->self < process->initial
                                  ? early_search(&search, importer, query)
                                  : late_search(&search, importer);
    found.wants_default = search.wants_default;
    return found;
}

/* Whether this thread may wait for the loader's lock. A constructor holds that lock, and may itself
 * be waiting for any thread but the main one. */
static bool thread_is_main(void)
{
    return syscall(SYS_gettid) == getpid();
}

struct scope_answer {
    const struct scope_query *query;
    enum rtld_mode rtld_mode;
};

static void answer_note(struct process *process, void *argument)
{
    const struct scope_answer *answer = argument;
    if (process->version == answer->query->version)
        process->objects[answer->query->object].rtld_mode = answer->rtld_mode;
}

/* The object is global if dlsym finds its definition in the global scope. answer_note records that,
 * unless the list of objects has changed meanwhile. */
static void scope_ask(const struct scope_query *query)
{
    union pointer next = {.data = dlsym(RTLD_NEXT, query->name)};
    /* The dlopen holds a global library for good. The loader would have kept it loaded for the
     * objects that are bound to it, but it does not know of our bindings. */
    bool global = next.function == query->function && dlopen(query->path, RTLD_LAZY | RTLD_NOLOAD);
    dlerror();
    process_visit(answer_note,
                  &(struct scope_answer){query, global ? OPENED_GLOBAL : OPENED_LOCAL});
}

struct scope_call {
    scope_visitor *visit;
    struct scope_query *query;
    void *argument;
};

static void scope_call_run(struct process *process, void *argument)
{
    const struct scope_call *call = argument;
    call->visit(process, call->query, call->argument);
}

void scope_visit(scope_visitor *visit, void *argument, bool may_wait)
{
    struct scope_query query;
    struct scope_call call = {visit, &query, argument};
    for (;;) {
        query.object = NO_OBJECT;
        process_visit(scope_call_run, &call);
        if (!scope_query_is_pending(&query))
            return;
        if (may_wait || thread_is_main())
            scope_ask(&query);
        else
            call.query = NULL;
    }
}
