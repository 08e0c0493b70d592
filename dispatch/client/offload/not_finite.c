/* The slow path of a commit, which checks and commits one line at a time. */
#include "client/offload/not_finite.h"

#include "client/offload/screen.h"

static bool block_is_finite(struct pipeline *pipeline, const struct copy_task *task,
                            struct block block)
{
    struct copy_task check = copy_task_part(task, block);
    check.kind = TASK_READ;
    check.wants_finite = true;
    copy_workers_run(pipeline->workers, &check);
    return !check.has_stopped;
}

bool not_finite_screen_rows(struct pipeline *pipeline, struct copy_task *task)
{
    task->wants_finite = false;
    if (block_is_finite(pipeline, task, task->block))
        return true;
    task->has_stopped = true;
    task->chunk_cols = task->block.cols;
    task->cols_left[0] = (int32_t)task->block.cols;
    return false;
}

static void block_commit(struct pipeline *pipeline, struct copy_task *task, struct block block)
{
    struct copy_task part = copy_task_part(task, block);
    copy_workers_run(pipeline->workers, &part);
    task->exceptions |= part.exceptions;
    remainder_mark(pipeline->request.remainder, block, LINE_DONE);
}

static void finite_lines_commit(struct pipeline *pipeline, struct copy_task *task,
                                struct block block)
{
    struct remainder *remainder = pipeline->request.remainder;
    bool by_rows = remainder->by_rows;
    for (int64_t i = 0; i < (by_rows ? block.rows : block.cols); i++) {
        struct block line = block_lines(block, by_rows, i, i + 1);
        if (pipeline->quietness == QUIET || block_is_finite(pipeline, task, line))
            block_commit(pipeline, task, line);
        else
            remainder_mark(remainder, line, LINE_FOR_CPU);
    }
}

void not_finite_commit(struct pipeline *pipeline, struct copy_task *task)
{
    if (pipeline->quietness == QUIETNESS_UNKNOWN)
        pipeline->quietness =
            screen_product_is_quiet(pipeline->workers, pipeline->plan.call) ? QUIET : NOT_QUIET;
    for (int chunk = 0; chunk * task->chunk_cols < task->block.cols; chunk++) {
        struct block unwritten = copy_task_unwritten(task, chunk);
        struct block written = block_lines(task->block, false, chunk * task->chunk_cols,
                                           unwritten.col - task->block.col);
        if (written.cols)
            remainder_mark(pipeline->request.remainder, written, LINE_DONE);
        finite_lines_commit(pipeline, task, unwritten);
    }
}
