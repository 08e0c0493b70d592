/* A pass over the logical elements of one block, cut into chunks that any thread may take. */
#pragma once

#include <stdatomic.h>

#include "routines/operands.h"

enum copy_task_kind {
    TASK_COPY,   /* through the cache: the bytes will be wanted soon */
    TASK_STREAM, /* past the cache */
    TASK_UPDATE, /* to = beta * to + from */
    TASK_READ,   /* writes nothing */
};

enum { TASK_MAX_CHUNKS = 64 };

struct copy_task {
    enum copy_task_kind kind;
    enum type type;
    struct shape shape;
    struct block block;
    char *to; /* both at the block's first element */
    const char *from;
    int64_t to_pitch, from_pitch;
    struct scalar beta;
    bool scans; /* finds the largest exponent in `from` */
    bool timed;
    bool records_exceptions; /* gathers `exceptions`, and so clears the flags of the threads that
                                work */
    bool skips_nans;         /* the scan passes over quiet ones */
    bool wants_finite; /* each chunk stops before columns of `from` that hold NaN or infinity */

    int64_t chunk_cols;
    _Atomic int next_chunk, chunks_left;
    _Atomic uint32_t exponent;
    /* Whether a chunk has stopped, and how many columns each has left. */
    atomic_bool has_stopped;
    int32_t cols_left[TASK_MAX_CHUNKS];
    _Atomic unsigned exceptions; /* as host_exceptions_take gives them */
    int64_t start_ns;
    _Atomic int64_t end_ns;
};

/* A TASK_READ over all of an operand that has this shape. */
struct copy_task copy_task_over(const struct call *call, enum operand operand, struct shape shape);

/* Returns the number of chunks, which suits that many threads. */
int copy_task_divide(struct copy_task *task, int threads);

/* Does the next chunk. Call it once for each. */
void copy_task_work(struct copy_task *task);

/* For a task that is done: the columns that a chunk has left alone. There may be none. */
struct block copy_task_unwritten(const struct copy_task *task, int chunk);

/* A task for just a part of its block, whatever that holds. */
struct copy_task copy_task_part(const struct copy_task *task, struct block block);

/* Acquires what the chunks wrote. */
static inline bool copy_task_is_done(struct copy_task *task)
{
    return atomic_load_explicit(&task->chunks_left, memory_order_acquire) == 0;
}
