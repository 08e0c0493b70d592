/* Counts a process's calls by routine and reason. A child of fork starts from zero, so that a job's
 * reports add up. */
#include "client/report/tally.h"

#include <pthread.h>
#include <string.h>

#include "base/sizes.h"
#include "client/connect/gpus.h"
#include "client/report/counts_file.h"
#include "client/report/rows.h"
#include "protocol/wire.h"
#include "routines/operands.h"
#include "settings/settings.h"

/* Threads take the slots of `thread_counts` in turn. Two live threads share a slot, and may lose a
 * count, only if this many threads started in between. */
enum { THREAD_SLOTS = 1024 };

/* Calls that stopped at the gate. A thread adds to its slot without an atomic instruction. */
static struct thread_counts {
    CACHE_LINE _Atomic int64_t small;
    _Atomic int64_t disabled;
} thread_counts[THREAD_SLOTS];

static _Atomic int64_t totals[2][REASON_COUNT]; /* all other calls, by on_gpu and reason */
static _Atomic uint64_t threads;                /* how many have taken a slot */
static _Atomic uint64_t gpus;                   /* see tally_gpus */

static void tally_forked(void)
{
    memset(thread_counts, 0, (size_t)min64((int64_t)threads, THREAD_SLOTS) * sizeof *thread_counts);
    memset((void *)totals, 0, sizeof totals);
    rows_forked();
    gpus = 0;
    counts_file_begin(true);
}

__attribute__((constructor)) static void tally_start(void)
{
    counts_file_begin(false);
    pthread_atfork(NULL, NULL, tally_forked);
}

_Atomic int64_t *tally_thread_counter(enum reason reason)
{
    static _Thread_local struct thread_counts *own;
    if (!own)
        own = &thread_counts[threads++ % THREAD_SLOTS];
    return reason == REASON_SMALL ? &own->small : &own->disabled;
}

static void sum_add(_Atomic double *sum, double amount)
{
    double known = *sum;
    while (!atomic_compare_exchange_weak(sum, &known, known + amount))
        continue;
}

/* Each of a pooled call's `ranks` counts it, and adds its share of the flops and bytes. */
static void row_count(struct counts_row *row, const struct call *call, enum reason reason,
                      int32_t ranks)
{
    double multiply_adds = rows_multiply_adds(call);
    largest_note_call(&row->largest, call, multiply_adds);
    row->calls++;
    if (multiply_adds > 0 && reason != REASON_INVALID && reason != REASON_TRIVIAL) {
        sum_add(&row->flops, call_flops(call) / ranks);
        sum_add(&row->bytes, call_total_bytes(call) / ranks);
    }
}

void tally_count(const struct call *call, enum reason reason, bool on_gpu)
{
    totals[on_gpu][reason]++;
    if (*settings_get()->report)
        row_count(rows_find(call, reason, on_gpu), call, reason, 1);
}

static bool call_is_large(const struct call *call)
{
    return 1 << rows_size_power(call) >= SUMMARY_LARGE_SIZE;
}

/* Records in the counts whether this process has found a GPU, as soon as that is known. */
static void gpu_presence_note(void)
{
    struct counts *counts = counts_file_get();
    if (counts->gpu != GPU_NOT_SOUGHT)
        return;
    enum reason obstacle = REASON_NONE;
    if (!gpus_candidates(NULL, 0, &obstacle) && obstacle == REASON_NO_DEVICE)
        counts->gpu = GPU_ABSENT;
    else if (gpus_known()->count)
        counts->gpu = GPU_FOUND;
}

static void times_add(struct counts_row *row, struct times times)
{
    row->ns += times.ns;
    row->own_ns += times.own_ns;
    if (times.reason_ns)
        row->reason_ns += times.reason_ns;
    counts_file_note_call(times.end_ns - times.ns, times.end_ns);
}

static void row_time(struct counts_row *row, struct times times)
{
    if (row->size >= SUMMARY_LARGE_SIZE || row->on_gpu)
        gpu_presence_note();
    times_add(row, times);
}

void tally_time_start(struct timer *timer, const struct call *call)
{
    timer_start(timer, call_is_large(call));
}

void tally_time(const struct timer *timer, const struct call *call, enum reason reason, bool on_gpu)
{
    row_time(rows_find(call, reason, on_gpu), timer_stop(timer, call_is_large(call), reason));
}

void tally_collective(const char *name, const struct call *call, enum reason reason, int32_t ranks,
                      const struct timer *timer)
{
    totals[!reason][reason]++;
    if (!*settings_get()->report)
        return;
    struct counts_row *row = rows_find_named(name, rows_size_power(call), reason);
    row_count(row, call, reason, ranks);
    row_time(row, timer_stop(timer, call_is_large(call), reason));
}

struct counts_row *tally_untaken_start(struct timer *timer, enum untaken routine, enum type type,
                                       int64_t m, int64_t n)
{
    struct counts_row *row = rows_find_untaken(routine, type, (uint64_t)m * (uint64_t)n);
    largest_note_matrix(&row->largest, m, n);
    row->calls++;
    timer_start(timer, false);
    return row;
}

void tally_untaken_time(const struct timer *timer, struct counts_row *row)
{
    times_add(row, timer_stop(timer, false, REASON_NONE));
}

void tally_gpu(int gpu)
{
    if (!(gpus >> gpu & 1))
        gpus |= UINT64_C(1) << gpu;
}

uint64_t tally_gpus(void)
{
    return gpus;
}

static int64_t thread_counts_sum(enum reason reason)
{
    int64_t sum = 0;
    for (int i = 0; i < min64((int64_t)threads, THREAD_SLOTS); i++)
        sum += reason == REASON_SMALL      ? thread_counts[i].small
               : reason == REASON_DISABLED ? thread_counts[i].disabled
                                           : 0;
    return sum;
}

int64_t tally_reason(enum reason reason)
{
    return totals[false][reason] + totals[true][reason] + thread_counts_sum(reason);
}

int64_t tally_calls(bool on_gpu)
{
    int64_t calls =
        on_gpu ? 0 : thread_counts_sum(REASON_SMALL) + thread_counts_sum(REASON_DISABLED);
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        calls += totals[on_gpu][reason];
    return calls;
}

struct summary tally_summarise(void)
{
    struct summary summary;
    gpu_presence_note();
    counts_file_refresh();
    counts_summarise(counts_file_get(), &summary);
    return summary;
}
