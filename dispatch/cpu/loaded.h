/* The ELF objects in this process, in the order of loading, and their dependencies. The list can be
 * read only by a visitor: a function that process_visit calls. An object is named by its index in
 * the list, and the program is object 0. */
#pragma once

#include "cpu/object.h"

/* Objects past this many are not seen. */
enum { MAX_OBJECTS = 4096, NO_OBJECT = -1 };

/* Whether an object was opened with RTLD_GLOBAL. Unknown until scope.c has asked the loader. */
enum rtld_mode { OPENED_UNKNOWN, OPENED_LOCAL, OPENED_GLOBAL };

struct loaded {
    struct object object;
    /* The object that dlopen was given when this one was loaded. It is 0 for the objects that were
     * loaded at the program's start. */
    int root;
    bool is_needed; /* another object names it in DT_NEEDED */
    bool is_ours;   /* a copy of blasmux */
    enum rtld_mode rtld_mode;
    int first_need, need_count; /* its direct dependencies, as a range of `needs` in loaded.c */
};

struct process {
    uint64_t version; /* goes up whenever an object is loaded or unloaded */
    int count;
    /* The first so many were loaded at the start: they are global, and never unloaded. */
    int initial;
    int self; /* the object that holds this code */
    struct loaded objects[MAX_OBJECTS];
};

/* Calls `visit` while no object can be loaded or unloaded, and no other thread visits or forks. It
 * does not wait for running constructors. `visit` must call neither the loader (dlopen, dlsym) nor
 * a BLAS, and must not start another visit. */
void process_visit(void (*visit)(struct process *process, void *argument), void *argument);

/* The rest are for a visitor. */

/* The object that holds the address, or NO_OBJECT. */
int process_locate(const struct process *process, const void *address);

/* The same for a return address. Generated code, which is in no object, counts as the program's. */
int process_locate_caller(const struct process *process, const void *return_address);

/* The first object that object_has_name matches, or NO_OBJECT. */
int process_find(const struct process *process, const char *name);

/* An object's transitive dependencies, as indexes in the list of objects. */
struct closure {
    int count;
    int16_t members[MAX_OBJECTS];
};

/* Fills `closure` with the object and all that it needs, breadth first, which is the order in which
 * the loader searches them. */
void closure_build(const struct process *process, int object, struct closure *closure);

/* The index of an object in `closure->members`, or NO_OBJECT. */
int closure_index(const struct closure *closure, int object);
