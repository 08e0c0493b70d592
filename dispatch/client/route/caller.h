/* The routing state of each of the program's threads. A small call reads nothing else. */
#pragma once

#include <stdatomic.h>

#include "client/report/small_calls.h"
#include "settings/settings.h"

typedef uint64_t gate_table[ROUTINE_COUNT][TYPE_COUNT];

struct caller {
    /* A call with m * n * k below its gate goes straight to the CPU. All gates are 0, so that every
     * call reaches route(), until the thread's first call or, if a report is kept, until the thread
     * has `counters`. */
    const uint64_t (*gates)[TYPE_COUNT];
    _Atomic int64_t *passed; /* counts the calls below their gate; only this thread writes it */
    /* Re-entry guard: C's address + 1 while the CPU library's CBLAS routine runs and may call back
     * into our Fortran name for it, else 0. */
    uintptr_t declined;
    /* For small calls (report/small_calls.h). NULL without a report. */
    struct small_counter (*counters)[TYPE_COUNT][COUNTER_SIZES];
    int mode;       /* an enum mode from blasmux_set_mode, or AUTO for BLASMUX_MODE */
    int last_route; /* an enum reason for blasmux_last_route, or AUTO if none yet */
    /* The thread is inside an eigenproblem or SVD that the CPU's LAPACK or ScaLAPACK computes. Its
     * inner calls are then not routed by load. */
    bool is_in_eigenproblem;
};

/* It does not use the initial-exec TLS model: a late dlopen may find no static TLS space left. */
extern _Thread_local struct caller caller __attribute__((visibility("hidden")));

static inline bool caller_is_below_gate(enum routine routine, enum type type, uint64_t volume)
{
    return volume < caller.gates[routine][type];
}

/* Returns the thread's counter for calls of size 2^power (see rows_size_power), or NULL. */
static inline struct small_counter *caller_counter(enum routine routine, enum type type, int power)
{
    return caller.counters && power < COUNTER_SIZES ? &caller.counters[routine][type][power] : NULL;
}

/* For a call below its gate. Counts it and returns true if it may go straight to the CPU library.
 * Returns false if a report needs it to go through route(), to be timed. `power` is as for
 * caller_counter, and matters only to a thread with counters. */
static inline bool caller_passes(enum routine routine, enum type type, int power)
{
    struct small_counter *counter = caller_counter(routine, type, power);
    if (caller.counters && !(counter && small_counter_passes(counter)))
        return false;
    OWN_ADD(*caller.passed, 1);
    return true;
}

static inline enum mode caller_mode(void)
{
    return (enum mode)(caller.mode == AUTO ? settings_get()->mode : caller.mode);
}

/* Sets the thread's gates and counters for its mode, and returns that mode. */
enum mode caller_prepare(void);

/* Returns the number of multiply-adds from which a call is considered for the GPU. */
double caller_threshold(enum mode mode, enum routine routine, enum type type);
