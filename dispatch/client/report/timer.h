/* Times calls so that no moment of a process counts twice, though LAPACK calls BLAS and threads
 * call at once. A moment belongs to the first call to end among those that hold it, so to the
 * innermost. The accounts keep nothing about calls under way, so one that is left by longjmp does
 * no harm. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/reason.h"

struct timer {
    int64_t start_ns;
    int64_t reading_ns;               /* what a reading of the clock takes; only for a sample */
    int64_t given_ns;                 /* to the process's calls until then */
    int64_t reasons_ns[REASON_COUNT]; /* the same for each reason, if the call is large */
};

/* When a row's last sample ended, and how much time had been given to calls by then. */
struct timer_mark {
    int64_t end_ns, given_ns;
};

/* As in struct summary_row. */
struct times {
    int64_t ns, own_ns, reason_ns;
    int64_t end_ns;
};

/* Both get the same `is_large`. A timer lies on the stack of the thread that makes the call. */
void timer_start(struct timer *timer, bool is_large);
struct times timer_stop(const struct timer *timer, bool is_large, enum reason reason);

/* The same for a small call that stands for so many since the mark, which is then moved. They get
 * no more time than has passed since it. */
void timer_start_sample(struct timer *timer);
struct times timer_stop_sample(const struct timer *timer, int64_t calls, struct timer_mark *mark);

/* Whether this address on the thread's stack belongs to a call inside one that is being timed. */
bool timer_encloses(const void *address);

/* A reading of the monotonic clock as the time since 1970, which processes on all nodes share. */
int64_t timer_calendar_ns(int64_t monotonic_ns);
