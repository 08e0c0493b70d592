/* numpy transposes a matrix with one ?copy for each column, which can take far longer than the GPU
 * call that follows. A single such copy is too short to wake threads for. So each calling thread
 * tracks its current series: copies with no pause between them. The first copies of a series run on
 * the CPU library and are timed. Once they have moved SERIES_BYTES, the later ones are shared among
 * copy threads, unless that proves slower.
 *
 * The threads are those of a free context. So a process that does not offload starts none, and two
 * callers never use the same ones. */
#include "client/offload/shared_copy.h"

#include "base/clock.h"
#include "base/log.h"
#include "client/host/state.h"
#include "client/offload/context_wait.h"

/* A copy that moves less is not even worth reading the clock for. */
#define LEAST_BYTES (64 * KIB)
/* Moving this much takes several times as long as waking the threads. */
#define SERIES_BYTES (2 * MIB)
/* A longer pause ends a series: the program has other work, for which it may want the cores. */
#define PAUSE_NS (2 * MICROSECOND)
/* The smallest part for one thread, so that copying it takes longer than handing it over. */
#define PART_BYTES (16 * KIB)
/* About one core's memory bandwidth. It is assumed if no copy of the series has been timed. */
#define CORE_BYTES_PER_NS 10

/* Backoff. Each calling thread adds up in `saved_ns` the time that sharing has saved it, capped at
 * MOST_SAVED_NS. That credit covers a helper that is late now and then. Once the thread has lost
 * more than MOST_LOSS_NS, as when the cores are busy, it stops sharing for BACKOFF_PER_LOSS times
 * the loss. So it loses at most about 2% of its time. */
#define MOST_SAVED_NS (20 * MILLISECOND)
#define MOST_LOSS_NS MILLISECOND
#define BACKOFF_PER_LOSS 50
static _Thread_local int64_t saved_ns, backoff_until_ns;

static _Thread_local struct series {
    int64_t start_ns, end_ns; /* of the last copy */
    int64_t bytes;            /* of all its copies, by strided_traffic_bytes */
    /* Totals of the CPU library's copies, without the first, which finds the caches cold. */
    int64_t timed_ns, timed_bytes;
    struct client_context *context; /* whose copy workers are sized for this series */
    bool has_no_threads;            /* so the CPU library makes all further copies */
} series;

static void series_add(int64_t bytes)
{
    series.bytes += bytes;
    series.end_ns = clock_now_ns();
}

void shared_copy_record_time(const struct strided_copy *copy)
{
    int64_t bytes = strided_traffic_bytes(copy);
    series_add(bytes);
    if (series.bytes > bytes) {
        series.timed_ns += series.end_ns - series.start_ns;
        series.timed_bytes += bytes;
    }
}

/* Credits the shared copy that has just ended with the time that the CPU library would have
 * taken. */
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

/* Makes the copy with a free context's workers. Returns false, with nothing copied, if there is no
 * free context or no second core. Threads that are queued for a context come first. */
static bool copy_share_on_free_context(const struct strided_copy *copy, int64_t bytes)
{
    struct host_state saved = host_state_save();
    struct client_context *context = context_try_acquire();
    bool has_threads =
        context && (series.context == context ||
                    cores_share(context->connection.status_page, &gpus_known()->machine) > 1);
    if (has_threads)
        copy_share(context, copy, bytes);
    if (context)
        context_return(context, CONTEXT_HEALTHY);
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
