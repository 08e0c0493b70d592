/* What each of the program's threads keeps. A small call looks at nothing else. */
#pragma once

#include <stdatomic.h>

#include "protocol/reason.h"
#include "settings/settings.h"

typedef uint64_t gate_table[ROUTINE_COUNT][TYPE_COUNT];

struct caller {
    /* A call with m * n * k below its gate goes straight to the CPU. All are 0 until the thread's
     * first call, and for as long as a report is kept. */
    const uint64_t (*gates)[TYPE_COUNT];
    _Atomic int64_t *passed; /* counts those calls; this thread is its one writer */
    uintptr_t declined;      /* one more than the C of a CBLAS call that the CPU library has now */
    int mode;                /* an enum mode, or AUTO for the process's */
    int last_route;          /* an enum reason, or AUTO */
    bool is_in_eigenproblem; /* that the CPU's LAPACK or ScaLAPACK computes, or in an SVD */
};

/* Not of the initial-exec model, for which a late dlopen may find no room. */
extern _Thread_local struct caller caller __attribute__((visibility("hidden")));

/* Whether a call goes straight to the CPU library. If so, it is counted. */
static inline bool caller_passes(enum routine routine, enum type type, uint64_t volume)
{
    if (volume >= caller.gates[routine][type])
        return false;
    atomic_store_explicit(caller.passed,
                          atomic_load_explicit(caller.passed, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    return true;
}

/* Sets the thread's gates for its mode, which it returns. */
enum mode caller_prepare(void);

/* The multiply-adds from which a routine is considered for the GPU. */
double caller_threshold(enum mode mode, enum routine routine, enum type type);
