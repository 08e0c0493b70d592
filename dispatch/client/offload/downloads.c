/* A commit copies a download to its matrix in `pipeline->results`, adding beta * C for a product.
 * A download into a region needs no such copy. */
#include "client/offload/downloads.h"

#include "client/offload/not_finite.h"
#include "client/offload/piece_copy.h"

/* A result up to this size is written through the cache, where the caller will find it. */
#define CACHED_RESULT_BYTES MIB

void downloads_post(struct pipeline *pipeline)
{
    struct staging_ring *ring = &pipeline->down;
    /* The server may grant a call and run its steps just as the client gives it up. A pooled call's
     * downloads overwrite its input, so none is posted until the client has seen the grant. Until
     * then the call can always start again. */
    if (pipeline->request.pooled_outputs && !pipeline->outcome.granted)
        return;
    while (ring->staged < ring->emitted && ring->staged - ring->retired < RING_STEPS) {
        const struct plan_piece *piece = &ring->pieces[ring->staged % LOOKAHEAD];
        if (!piece_use_region(pipeline, &pipeline->results,
                              &pipeline->output_regions[piece->operand], piece,
                              &ring->entries[ring->staged % RING_STEPS]) &&
            !ring_allocate(ring, piece,
                           call_shape(&pipeline->results, piece->operand).element_bytes))
            break;
        ring->staged++;
        struct step *step = ring_post(ring, pipeline->connection->channel->steps[QUEUE_DOWNLOAD]);
        /* If the kernel writes C to staging itself, an empty download only reports its end. */
        if (pipeline->direct)
            step->copy.width = 0;
        atomic_store_explicit(&pipeline->connection->channel->posted[QUEUE_DOWNLOAD], ring->posted,
                              memory_order_release);
    }
}

/* Clips a piece to the result's true shape. A range of eigenpairs is downloaded at its largest
 * possible size, but the caller has room only for the `count` that were found. */
static struct plan_piece piece_trim(const struct call *results, struct plan_piece piece)
{
    struct shape shape = call_result_shape(results, piece.operand);
    piece.block.rows = clamp64(shape.rows - piece.block.row, 0, piece.block.rows);
    piece.block.cols = clamp64(shape.cols - piece.block.col, 0, piece.block.cols);
    return piece;
}

void downloads_commit(struct pipeline *pipeline)
{
    struct staging_ring *ring = &pipeline->down;
    const struct call *call = &pipeline->results;
    if (!ring->arrived && pipeline->done[QUEUE_DOWNLOAD]) {
        if (!pipeline->request.may_commit(pipeline->request.argument)) {
            pipeline->outcome.reason = REASON_BUSY;
            return;
        }
        pipeline->results.count =
            clamp64(pipeline->connection->channel->count, 0, pipeline->plan.call->count);
    }
    for (; ring->arrived < pipeline->done[QUEUE_DOWNLOAD]; ring->arrived++) {
        struct plan_piece piece = piece_trim(call, ring->pieces[ring->arrived % LOOKAHEAD]);
        struct ring_entry *entry = &ring->entries[ring->arrived % RING_STEPS];
        struct copy_task *task = &entry->task;
        if (entry->copy.region != REGION_STAGING || !piece.block.rows || !piece.block.cols) {
            *task = (struct copy_task){0};
            continue;
        }
        *task = piece_task_describe(pipeline, call, &piece, &entry->copy, false);
        task->beta = call->beta;
        if (!scalar_is(call->beta, 0))
            task->kind = TASK_UPDATE;
        else if (task->shape.rows * task->shape.cols * task->shape.element_bytes <=
                 CACHED_RESULT_BYTES)
            task->kind = TASK_COPY;
        task->records_exceptions = !call_is_whole(call) && !pipeline->request.pooled_outputs;
        task->wants_finite = task->records_exceptions && pipeline->quietness != QUIET;
        if (!task->wants_finite || !pipeline->request.remainder->by_rows ||
            not_finite_screen_rows(pipeline, task))
            copy_workers_submit(pipeline->workers, task);
    }
}

void downloads_retire(struct pipeline *pipeline)
{
    struct staging_ring *ring = &pipeline->down;
    while (ring->retired < ring->arrived) {
        struct copy_task *task = &ring->entries[ring->retired % RING_STEPS].task;
        if (!copy_task_is_done(task))
            break;
        if (task->has_stopped)
            not_finite_commit(pipeline, task);
        else if (pipeline->request.remainder)
            remainder_mark(pipeline->request.remainder,
                           ring->pieces[ring->retired % LOOKAHEAD].block, LINE_DONE);
        pipeline->outcome.exceptions |= task->exceptions;
        piece_task_trace(pipeline, STAGE_UNPACK, task);
        ring_retire(ring);
    }
}
