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
#include "client/offload/context_wait.h"

/* A copy that moves less is not worth even a look at the clock. */
#define LEAST_BYTES (64 * KIB)
/* Moving this much takes several times as long as waking the threads. */
#define SERIES_BYTES (2 * MIB)
/* A longer pause ends a series: the program has other work, for which it may want the cores. */
#define PAUSE_NS (2 * MICROSECOND)
/* The least that a thread is given to move, so that its part takes longer than handing it over. */
#define PART_BYTES (16 * KIB)
/* About what one core moves from memory. It is assumed where no copy of a series has been timed. */
#define CORE_BYTES_PER_NS 10

/* Each thread adds up what sharing has saved it, up to MOST_SAVED_NS, which pays for a helper that
 * is late now and then. Once it has lost more than MOST_LOSS_NS, as when the cores are busy, it
 * does not share for BACKOFF_PER_LOSS times that loss. So it loses at most about 2% of its time. */
#define MOST_SAVED_NS (20 * MILLISECOND)
#define MOST_LOSS_NS MILLISECOND
#define BACKOFF_PER_LOSS 50
static _Thread_local int64_t saved_ns, backoff_until_ns;

static _Thread_local struct series {
    int64_t start_ns, end_ns; /* of the last copy */
    int64_t bytes;            /* of all, as strided_traffic_bytes counts them */
    /* Of the CPU library's copies, but for the first, which finds the caches empty. */
    int64_t timed_ns, timed_bytes;
    struct client_context *context; /* whose threads have been made ready */
    bool has_no_threads;            /* the CPU library makes the rest */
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

static void saving_note(int64_t bytes)
{
    double alone_ns = series.timed_bytes
                          ? (double)bytes * (double)series.timed_ns / (double)series.timed_bytes
                          : (double)bytes / CORE_BYTES_PER_NS;
    saved_ns =
        min64(saved_ns + (int64_t)alone_ns - (series.end_ns - series.start_ns), MOST_SAVED_NS);
    if (saved_ns < -MOST_LOSS_NS) {
        log_write(LOG_DEBUG, "sharing strided copies has lost %d us",
                  (int)(-saved_ns / MICROSECOND));
        backoff_until_ns = series.end_ns - BACKOFF_PER_LOSS * saved_ns;
        saved_ns = 0;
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
                  context->workers.own.size + 1);
        series.start_ns = clock_now_ns();
    }
    copy_workers_run_strided(&context->workers, copy, parts);
    series_add(bytes);
    saving_note(bytes);
}

/* Threads that wait for a context to offload a call come first. */
static bool copy_share_on_free_context(const struct strided_copy *copy, int64_t bytes)
{
    struct host_state saved = host_state_save();
    struct client_context *context = context_take();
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
    if (bytes < LEAST_BYTES || !contexts_count(ENTRY_FREE, AUTO) || !strided_is_divisible(copy))
        return COPY_DECLINED;
    int64_t now_ns = clock_now_ns();
    if (now_ns < backoff_until_ns)
        return COPY_DECLINED;
    if (now_ns - series.end_ns > PAUSE_NS)
        series = (struct series){0};
    series.start_ns = now_ns;
    if (series.bytes + bytes < SERIES_BYTES || series.has_no_threads)
        return COPY_TIMED;
    bool is_shared = copy_share_on_free_context(copy, bytes);
    series.has_no_threads = !is_shared;
    return is_shared ? COPY_SHARED : COPY_TIMED;
}
