/* A copy task is one pass over a block of a matrix, which touches only the elements that its shape
 * includes. It is cut into chunks of columns, which any thread may take. */
#pragma once

#include <stdatomic.h>

#include "routines/operands.h"

enum copy_task_kind {
    TASK_COPY,   /* through the cache, for bytes that will be read soon */
    TASK_STREAM, /* with non-temporal stores */
    TASK_UPDATE, /* to = beta * to + from */
    TASK_READ,   /* writes nothing: for `scans` or `wants_finite` */
};

enum { TASK_MAX_CHUNKS = 64 };

struct copy_task {
    enum copy_task_kind kind;
    enum type type;
    struct shape shape; /* of the whole operand */
    struct block block;
    char *to; /* `to` and `from` point at the block's first element */
    const char *from;
    int64_t to_pitch, from_pitch; /* bytes from one column to the next */
    struct scalar beta;
    bool scans; /* sets `exponent` */
    bool timed; /* sets `start_ns` and `end_ns` */
    /* Sets `exceptions`. That clears the floating-point flags of each thread that does a chunk. */
    bool records_exceptions;
    bool skips_nans;   /* the scan ignores quiet NaNs */
    bool wants_finite; /* a chunk stops at the first group of columns with NaN or infinity */

    /* From here on: progress and results. */
    int64_t chunk_cols;
    _Atomic int next_chunk, chunks_left;
    _Atomic uint32_t exponent; /* the largest biased exponent in `from` */
    /* Whether `wants_finite` has stopped any chunk, and how many columns each left unwritten. */
    atomic_bool has_stopped;
    int32_t cols_left[TASK_MAX_CHUNKS];
    _Atomic unsigned exceptions; /* as host_exceptions_take gives them */
    int64_t start_ns;
    _Atomic int64_t end_ns;
};

/* Returns a TASK_READ over the whole of an operand, which has this shape. */
struct copy_task copy_task_over(const struct call *call, enum operand operand, struct shape shape);

/* Cuts the task into chunks for `threads` threads, and returns the number of chunks. */
int copy_task_divide(struct copy_task *task, int threads);

/* Does the next chunk. Call it exactly once for each chunk, from any thread. */
void copy_task_work(struct copy_task *task);

/* For a task that is done: returns the columns that a chunk has left unwritten, if any. */
struct block copy_task_unwritten(const struct copy_task *task, int chunk);

/* Returns a task for `block`, a part of this task's block. It neither scans nor stops at NaN. */
struct copy_task copy_task_part(const struct copy_task *task, struct block block);

/* Whether every chunk is done. Acquire: all that the chunks wrote. */
static inline bool copy_task_is_done(struct copy_task *task)
{
    return atomic_load_explicit(&task->chunks_left, memory_order_acquire) == 0;
}
