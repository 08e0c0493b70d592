/* A pass over the logical elements of one block, cut into chunks that any thread may take. */
#pragma once

#include <stdatomic.h>

#include "routines/operands.h"

enum job_kind {
    JOB_COPY,   /* through the cache: the bytes will be wanted soon */
    JOB_STREAM, /* past the cache */
    JOB_UPDATE, /* to = beta * to + from */
    JOB_READ,   /* writes nothing */
};

enum { JOB_MAX_CHUNKS = 64 };

struct job {
    enum job_kind kind;
    enum type type;
    struct shape shape;
    struct block block;
    char *to; /* both at the block's first element */
    const char *from;
    int64_t to_pitch, from_pitch;
    struct scalar beta;
    bool scans; /* finds the largest exponent in `from` */
    bool timed;
    bool watches;      /* gathers `exceptions`, and so clears the flags of the threads that work */
    bool skips_nans;   /* the scan passes over quiet ones */
    bool wants_finite; /* each chunk stops before columns of `from` that hold NaN or infinity */

    int64_t chunk_cols;
    _Atomic int next, left;
    _Atomic uint32_t exponent;
    /* Whether a chunk has stopped, and how many columns each has left. */
    atomic_bool has_stopped;
    int32_t cols_left[JOB_MAX_CHUNKS];
    _Atomic unsigned exceptions; /* as host_exceptions_take gives them */
    int64_t start_ns;
    _Atomic int64_t end_ns;
};

/* A JOB_READ over all of an operand that has this shape. */
struct job job_over(const struct call *call, enum operand operand, struct shape shape);

/* Returns the number of chunks, which suits that many threads. */
int job_divide(struct job *job, int threads);

/* Does the next chunk. Call it once for each. */
void job_work(struct job *job);

/* For a job that is done: the columns that a chunk has left alone. There may be none. */
struct block job_remainder(const struct job *job, int chunk);

/* A job for just a part of its block, whatever that holds. */
struct job job_part(const struct job *job, struct block block);

/* Acquires what the chunks wrote. */
static inline bool job_is_done(struct job *job)
{
    return atomic_load_explicit(&job->left, memory_order_acquire) == 0;
}
