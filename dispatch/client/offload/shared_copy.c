/* numpy transposes a matrix with one ?copy for each column, which can take far longer than the GPU
 * then needs for it. One such copy is too short to wake threads for. So each thread follows its
 * series of copies, which are those with nothing else between them. The first of a series are timed
 * on the CPU library. Once they have moved enough, the rest are shared, unless that proves slower.
 *
 * The threads are those of a free context, so a process that does not offload starts none, and two
 * callers never have the same ones. */
#include "client/offload/shared_copy.h"

#include "base/clock.h"
#include "base/log.h"
#include "client/host/state.h"
#include "client/offload/contexts.h"
#include "client/offload/line.h"

/* A copy that moves less is not worth even a look at the clock. */
#define LEAST_BYTES (64 * KIB)
/* Moving this much takes several times as long as waking the threads. */
#define SERIES_BYTES (2 * MIB)
/* A longer pause ends a series: the program has other work, for which it may want the cores. */
#define PAUSE_NS (2 * MICROSECOND)
/* Sharing stops once it has lost this much in a series, as it does when the cores are busy. */
#define MOST_LOSS_NS MILLISECOND
/* A part takes longer than handing it over does. */
#define PART_BYTES (16 * KIB)

static _Thread_local struct series {
    int64_t start_ns, end_ns; /* of the last copy */
    int64_t bytes;            /* of all, as strided_traffic_bytes counts them */
    /* Of the CPU library's copies, but for the first, which finds the caches empty. */
    int64_t timed_ns, timed_bytes;
    int64_t saved_ns;
    struct client_context *context; /* whose threads have been made ready */
    bool is_over;                   /* the CPU library makes the rest */
} series;

static void series_add(int64_t bytes)
{
    series.bytes += bytes;
    series.end_ns = clock_now_ns();
}

void shared_copy_time(const struct strided_copy *copy)
{
    int64_t bytes = strided_traffic_bytes(copy);
    series_add(bytes);
    if (series.bytes > bytes) {
        series.timed_ns += series.end_ns - series.start_ns;
        series.timed_bytes += bytes;
    }
}

static void copy_share(struct client_context *context, const struct strided_copy *copy,
                       int64_t bytes)
{
    int parts = (int)min64(bytes / PART_BYTES, MAX_THREADS);
    if (series.context != context) {
        series.context = context;
        context_prepare_threads(context, parts, contexts_count(ENTRY_TAKEN, AUTO) - 1);
        log_write(LOG_DEBUG, "strided copies are shared among %d threads",
                  context->copy_pool.own.size + 1);
        series.start_ns = clock_now_ns();
    }
    copy_pool_run_strided(&context->copy_pool, copy, parts);
    series_add(bytes);
    if (series.timed_bytes)
        series.saved_ns +=
            (int64_t)((double)bytes * (double)series.timed_ns / (double)series.timed_bytes) -
            (series.end_ns - series.start_ns);
}

/* Threads that wait for a context to offload a call come first. */
static bool context_lends_threads(const struct strided_copy *copy, int64_t bytes)
{
    struct host_state saved = host_state_save();
    struct client_context *context = line_is_empty() ? contexts_take(AUTO) : NULL;
    bool has_threads =
        context && (series.context == context ||
                    cores_share(context->connection.status_page, &gpus_known()->machine) > 1);
    if (has_threads)
        copy_share(context, copy, bytes);
    if (context)
        context_return(context, CONTEXT_SOUND);
    host_state_restore(saved);
    return has_threads;
}

enum copy_outcome shared_copy_try(const struct strided_copy *copy)
{
    int64_t bytes = strided_traffic_bytes(copy);
    if (copy->count < SHARED_COPY_LEAST_COUNT || bytes < LEAST_BYTES ||
        !contexts_count(ENTRY_FREE, AUTO) || !strided_is_divisible(copy))
        return COPY_DECLINED;
    int64_t now_ns = clock_now_ns();
    if (now_ns - series.end_ns > PAUSE_NS)
        series = (struct series){0};
    series.start_ns = now_ns;
    if (series.bytes + bytes < SERIES_BYTES || series.is_over)
        return COPY_TIMED;
    bool is_shared = context_lends_threads(copy, bytes);
    series.is_over = !is_shared || series.saved_ns < -MOST_LOSS_NS;
    return is_shared ? COPY_SHARED : COPY_TIMED;
}
