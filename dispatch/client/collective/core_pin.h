/* Keeps a rank on the core that it had before it slept. MPI's waits spin, so two ranks that wake on
 * one core take a time slice for each message between them. */
#pragma once

#include <sched.h>

struct core_pin {
    int core;
    cpu_set_t affinity; /* the thread's own */
};

struct core_pin core_pin_prepare(void);

/* Moves the thread there, and holds it until it leaves. */
void core_pin_apply(const struct core_pin *pin);

/* Gives the thread its own binding back. */
void core_pin_undo(const struct core_pin *pin);
