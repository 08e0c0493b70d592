/* Times calls so that no moment of a process counts twice, though LAPACK calls BLAS and threads
 * call at once. Of the calls that are running at a moment, the first to end is charged for it,
 * which among nested calls is the innermost. The totals keep nothing about running calls, so a call
 * that is left by longjmp does no harm. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/reason.h"

struct timer {
    int64_t start_ns;
    int64_t reading_ns; /* what a reading of the clock takes; only for a sample */
    int64_t charged_ns; /* the total charged to all calls at the start */
    int64_t reasons_charged_ns[REASON_COUNT]; /* the same for each reason, if the call is large */
};

/* When a row's last sample ended, and the total charged to all calls by then. */
struct timer_mark {
    int64_t end_ns, charged_ns;
};

/* One call's times, as in struct summary_row, and its end by clock_now_ns. */
struct times {
    int64_t ns, own_ns, reason_ns;
    int64_t end_ns;
};

/* Both get the same `is_large`. A timer lies on the stack of the thread that makes the call. */
void timer_start(struct timer *timer, bool is_large);
struct times timer_stop(const struct timer *timer, bool is_large, enum reason reason);

/* The same for a sample: a small call that stands for `calls` calls since the mark. Their time is
 * at most what has passed since the mark, which then moves to the sample's end. */
void timer_start_sample(struct timer *timer);
struct times timer_stop_sample(const struct timer *timer, int64_t calls, struct timer_mark *mark);

/* Whether this address on the thread's stack belongs to a call inside one that is being timed. */
bool timer_encloses(const void *address);

/* Converts a reading of clock_now_ns to the time since 1970, which processes on all nodes share. */
int64_t timer_calendar_ns(int64_t monotonic_ns);
