/* Counts every small call for a report, and times a sample of them.
 *
 * Timing a call costs some 400 ns, so a thread that makes many small ones gets a counter for each
 * routine, type and size. The counter has a row of the counts that no other thread writes, so a
 * call is counted without an atomic instruction, and the count still outlasts a signal. */
#pragma once

#include "client/report/counts.h"
#include "client/report/timer.h"

/* Counters cover the sizes from 2^0 to 2^7, as rows_size_power gives them. */
enum { COUNTER_SIZES = 8 };

struct small_counter {
    _Alignas(64) struct counts_row *row;
    int64_t untimed;     /* calls that may still be made before the next is timed */
    double flops, bytes; /* of the last timed call, which stands for those that follow it */
    int64_t timed_calls; /* row->calls at the last sample */
    struct timer_mark mark;
};

typedef struct small_counter counter_table[ROUTINE_COUNT][TYPE_COUNT][COUNTER_SIZES];

/* Adds to a field that only this thread writes. */
#define OWN_ADD(field, amount)                                                             \
    atomic_store_explicit(&(field),                                                        \
                          atomic_load_explicit(&(field), memory_order_relaxed) + (amount), \
                          memory_order_relaxed)

static inline void small_counter_add(struct small_counter *counter)
{
    OWN_ADD(counter->row->flops, counter->flops);
    OWN_ADD(counter->row->bytes, counter->bytes);
    OWN_ADD(counter->row->calls, 1);
}

/* Counts a call and returns true, unless the call is due to be timed. gemm_gate.S does the same. */
static inline bool small_counter_passes(struct small_counter *counter)
{
    if (counter->untimed <= 0)
        return false;
    counter->untimed--;
    small_counter_add(counter);
    return true;
}

/* A thread's counters. by_mode[1] is for cpu mode, whose calls have another reason, and so other
 * rows. */
struct small_counters {
    counter_table by_mode[2];
    struct small_counters *next_free;
};

/* A thread that ends gives its counters back, with their rows, and a new thread reuses them. The
 * first returns NULL if there is no memory. */
struct small_counters *small_counters_take(void);
void small_counters_give_back(struct small_counters *counters);

/* Call in a child of fork, whose rows are new. Frees the calling thread's counters, which may be
 * NULL. */
void small_counters_forked(struct small_counters *counters);

/* Counts a call that is to be timed, and notes its dimensions. Returns false, without counting it,
 * if there is no row left for it. */
bool small_counter_sample(struct small_counter *counter, const struct call *call,
                          enum reason reason);

/* Call when the sampled call has ended. Adds its time to the row, once for itself and once for each
 * untimed call since the last sample. */
void small_counter_time(struct small_counter *counter, const struct timer *timer);
