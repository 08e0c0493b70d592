/* Keeps a rank on the core that it had before it slept. MPI busy-waits, so two ranks that woke on
 * one core would need a scheduler time slice for each message between them. */
#pragma once

#include <sched.h>

struct core_pin {
    /* Where the thread ran at core_pin_prepare, or -1 to leave the thread alone. */
    int core;
    cpu_set_t affinity; /* the thread's mask, for core_pin_undo */
};

/* Notes the calling thread's current core and affinity mask, and changes nothing. */
struct core_pin core_pin_prepare(void);

/* Binds the thread to pin->core until core_pin_undo. */
void core_pin_apply(const struct core_pin *pin);

/* Restores the thread's affinity mask. */
void core_pin_undo(const struct core_pin *pin);
