/* What each of the program's threads keeps. A small call looks at nothing else. */
#pragma once

#include <stdatomic.h>

#include "client/report/small_calls.h"
#include "settings/settings.h"

typedef uint64_t gate_table[ROUTINE_COUNT][TYPE_COUNT];

struct caller {
    /* A call with m * n * k below its gate goes straight to the CPU. All are 0 until the thread's
     * first call or, if a report is kept, until it has counters. */
    const uint64_t (*gates)[TYPE_COUNT];
    _Atomic int64_t *passed; /* counts those calls; this thread is its one writer */
    uintptr_t declined;      /* one more than the C of a CBLAS call that the CPU library has now */
    struct small_counter (*counters)[TYPE_COUNT][COUNTER_SIZES]; /* NULL without a report */
    int mode;                /* an enum mode, or AUTO for the process's */
    int last_route;          /* an enum reason, or AUTO */
    bool is_in_eigenproblem; /* that the CPU's LAPACK or ScaLAPACK computes, or in an SVD */
};

/* Not of the initial-exec model, for which a late dlopen may find no room. */
extern _Thread_local struct caller caller __attribute__((visibility("hidden")));

static inline bool caller_is_below_gate(enum routine routine, enum type type, uint64_t volume)
{
    return volume < caller.gates[routine][type];
}

/* The counter for calls of this size, as rows_size_power gives it, or NULL. */
static inline struct small_counter *caller_counter(enum routine routine, enum type type, int power)
{
    return caller.counters && power < COUNTER_SIZES ? &caller.counters[routine][type][power] : NULL;
}

/* Whether a call that is below its gate goes straight to the CPU library. If so, it is counted.
 * `power` matters only to a thread with counters. */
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

/* Sets the thread's gates for its mode, which it returns. */
enum mode caller_prepare(void);

/* The multiply-adds from which a routine is considered for the GPU. */
double caller_threshold(enum mode mode, enum routine routine, enum type type);
