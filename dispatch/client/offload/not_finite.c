/* The slow path of a commit, which looks at one line at a time. */
#include "client/offload/not_finite.h"

#include "client/offload/screen.h"

static bool block_is_finite(struct pipeline *pipeline, const struct job *job, struct block block)
{
    struct job look = job_part(job, block);
    look.kind = JOB_READ;
    look.wants_finite = true;
    copy_pool_run(pipeline->copy_pool, &look);
    return !look.has_stopped;
}

bool not_finite_screen_rows(struct pipeline *pipeline, struct job *job)
{
    job->wants_finite = false;
    if (block_is_finite(pipeline, job, job->block))
        return true;
    job->has_stopped = true;
    job->chunk_cols = job->block.cols;
    job->cols_left[0] = (int32_t)job->block.cols;
    return false;
}

static void block_commit(struct pipeline *pipeline, struct job *job, struct block block)
{
    struct job part = job_part(job, block);
    copy_pool_run(pipeline->copy_pool, &part);
    job->exceptions |= part.exceptions;
    remainder_mark(pipeline->request.remainder, block, LINE_DONE);
}

static void lines_sort(struct pipeline *pipeline, struct job *job, struct block block)
{
    struct remainder *remainder = pipeline->request.remainder;
    bool by_rows = remainder->by_rows;
    for (int64_t i = 0; i < (by_rows ? block.rows : block.cols); i++) {
        struct block line = block_lines(block, by_rows, i, i + 1);
        if (pipeline->quietness == QUIET || block_is_finite(pipeline, job, line))
            block_commit(pipeline, job, line);
        else
            remainder_mark(remainder, line, LINE_FOR_CPU);
    }
}

void not_finite_sort(struct pipeline *pipeline, struct job *job)
{
    if (pipeline->quietness == QUIETNESS_UNKNOWN)
        pipeline->quietness =
            screen_product_is_quiet(pipeline->copy_pool, pipeline->plan.call) ? QUIET : NOT_QUIET;
    for (int chunk = 0; chunk * job->chunk_cols < job->block.cols; chunk++) {
        struct block left = job_remainder(job, chunk);
        struct block written =
            block_lines(job->block, false, chunk * job->chunk_cols, left.col - job->block.col);
        if (written.cols)
            remainder_mark(pipeline->request.remainder, written, LINE_DONE);
        lines_sort(pipeline, job, left);
    }
}
