/* The objects in this process, in the order of loading, and which of them needs which. */
#pragma once

#include "cpu/object.h"

/* Objects past this many are not seen. */
enum { MAX_OBJECTS = 4096, NO_OBJECT = -1 };

enum rtld_mode { OPENED_UNKNOWN, OPENED_LOCAL, OPENED_GLOBAL };

struct loaded {
    struct object object;
    int root;       /* the object that dlopen was given when this one came; 0 for the program's */
    bool is_needed; /* by another object */
    bool is_ours;   /* a copy of blasmux */
    enum rtld_mode rtld_mode;
    int first_need, need_count;
};

struct process {
    uint64_t version; /* changes with the list */
    int count;
    int initial; /* so many came with the program, and so are global and never unloaded */
    int self;
    struct loaded objects[MAX_OBJECTS];
};

/* Calls `visit` while no object can come or go and no other thread visits or forks. It does not
 * wait for constructors. `visit` must call neither the loader nor a BLAS. */
void process_visit(void (*visit)(struct process *process, void *argument), void *argument);

/* The rest are for a visitor. */

/* The object that holds the address, or NO_OBJECT. */
int process_locate(const struct process *process, const void *address);

/* The same for a return address. Generated code, which is in no object, counts as the program's. */
int process_locate_caller(const struct process *process, const void *return_address);

/* The first object that is called so, or NO_OBJECT. */
int process_find(const struct process *process, const char *name);

struct closure {
    int count;
    int16_t members[MAX_OBJECTS];
};

/* An object and all that it needs, in the order in which the loader searches them. */
void closure_build(const struct process *process, int object, struct closure *closure);

/* The place of an object in the closure, or NO_OBJECT. */
int closure_index(const struct closure *closure, int object);
