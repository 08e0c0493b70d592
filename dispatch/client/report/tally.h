/* This process's counts of calls, kept without a lock. Totals by reason are always kept, and rows
 * by routine and size only if BLASMUX_REPORT is set. */
#pragma once

#include <stdatomic.h>

#include "client/report/counts.h"
#include "client/report/timer.h"
#include "routines/untaken.h"

/* The calling thread's own counter for REASON_SMALL or REASON_DISABLED. */
_Atomic int64_t *tally_thread_counter(enum reason reason);

void tally_count(const struct call *call, enum reason reason, bool on_gpu);

/* These time a call for its row. Use them only if a report is kept. */
void tally_time_start(struct timer *timer, const struct call *call);
void tally_time(const struct timer *timer, const struct call *call, enum reason reason,
                bool on_gpu);

/* Counts and times this rank's part in a ScaLAPACK, ELPA or COSMA call of so many ranks. `name` and
 * `timer` are read only if a report is kept. */
void tally_collective(const char *name, const struct call *call, enum reason reason, int32_t ranks,
                      const struct timer *timer);

/* For a report: counts and times a call to a routine that is not taken, whose matrix is m by n. It
 * is in none of the totals below. */
struct counts_row *tally_untaken_start(struct timer *timer, enum untaken routine, enum type type,
                                       int64_t m, int64_t n);
void tally_untaken_time(const struct timer *timer, struct counts_row *row);

/* Notes that this GPU has computed something. */
void tally_gpu(int gpu);

int64_t tally_calls(bool on_gpu);
int64_t tally_reason(enum reason reason);

/* A mask of the GPUs that have computed something. */
uint64_t tally_gpus(void);

/* The summary of this process so far. The caller frees its rows. */
struct summary tally_summarise(void);
