/* Moves a plan's pieces through a channel's staging. Uploads and downloads each have their own part
 * of staging, so neither can hold up the other. */
#include "client/offload/staging_ring.h"

#include <string.h>

#include "client/offload/not_finite.h"
#include "client/offload/screen.h"

#define LARGEST_PIECE_BYTES (4 * MIB)
#define EXPRESS_PIECE_BYTES (2 * MIB)
/* An express call's uploads are held back until they are worth a step of their own. */
#define PUBLISH_BYTES (768 * KIB)
/* A result up to this size is left in the cache for the caller. */
#define CACHED_RESULT_BYTES MIB

enum { STAGING_ALIGNMENT = 256 };

/* Each ring gets half, unless the result is small: larger uploads then use the link better. */
static void staging_divide(struct pipeline *pipeline)
{
    const struct plan *plan = &pipeline->plan;
    const struct call *call = plan->call;
    int64_t bytes = pipeline->connection->staging_bytes;
    struct shape result = call_shape(call, OPERAND_C);
    bool mostly_up = !plan->express && !call_is_whole(call) &&
                     plan_block_bytes(result.rows, result.cols, result.element_bytes) <= bytes / 16;
    pipeline->down.size = bytes / (mostly_up ? 8 : 2);
    pipeline->up.size = pipeline->down.base = bytes - pipeline->down.size;
    pipeline->sink.piece_bytes = min64(bytes / (mostly_up ? 4 : 8),
                                       plan->express ? EXPRESS_PIECE_BYTES : LARGEST_PIECE_BYTES);
}

void staging_rings_reset(struct pipeline *pipeline)
{
    memset(&pipeline->up, 0, offsetof(struct staging_ring, slots));
    memset(&pipeline->down, 0, offsetof(struct staging_ring, slots));
    memset(pipeline->done, 0, sizeof pipeline->done);
    memset(pipeline->exponents, 0, sizeof pipeline->exponents);
    staging_divide(pipeline);
    pipeline->runs_emitted = pipeline->runs_posted = pipeline->published = 0;
    pipeline->unpublished_bytes = 0;
}

/* Gives the next piece a place in staging, and describes its copy. */
static bool slot_allocate(struct staging_ring *ring, const struct plan_piece *piece,
                          int64_t element_bytes)
{
    int64_t width = piece->block.rows * element_bytes;
    int64_t pitch = plan_pitch(width);
    int64_t bytes = round_up(pitch * piece->block.cols, STAGING_ALIGNMENT);
    if (!ring->used)
        ring->head = 0;
    int64_t skipped = ring->head + bytes > ring->size ? ring->size - ring->head : 0;
    if (ring->used + skipped + bytes > ring->size)
        return false;
    int64_t start = (ring->head + skipped) % ring->size;
    struct staging_slot *slot = &ring->slots[ring->staged % RING_STEPS];
    slot->taken_bytes = skipped + bytes;
    ring->used += slot->taken_bytes;
    ring->head = start + bytes;
    slot->copy = (struct wire_copy){REGION_STAGING,       ring->base + start,  pitch,
                                    piece->device_offset, piece->device_pitch, width,
                                    piece->block.cols};
    return true;
}

/* One stretch of bytes crosses faster than many rows. */
static struct wire_copy copy_flatten(struct wire_copy copy, const struct plan_piece *piece)
{
    if (piece->linear && copy.host_pitch == copy.device_pitch &&
        (copy.region == REGION_STAGING || copy.host_pitch == copy.width)) {
        copy.width += (copy.height - 1) * copy.host_pitch;
        copy.host_pitch = copy.device_pitch = copy.width;
        copy.height = 1;
    }
    return copy;
}

static struct copy_task task_describe(const struct pipeline *pipeline, const struct call *call,
                                      const struct plan_piece *piece, const struct wire_copy *copy,
                                      bool upload)
{
    struct shape shape =
        upload ? call_shape(call, piece->operand) : call_result_shape(call, piece->operand);
    char *own = call_element(call, piece->operand, piece->block.row, piece->block.col);
    char *staged = pipeline->connection->staging + copy->host_offset;
    int64_t own_pitch = call->matrix[piece->operand].ld * shape.element_bytes;
    return (struct copy_task){TASK_STREAM,
                              call->type,
                              shape,
                              piece->block,
                              upload ? staged : own,
                              upload ? own : staged,
                              upload ? copy->host_pitch : own_pitch,
                              upload ? own_pitch : copy->host_pitch,
                              .scans = upload && !pipeline->request.pooled_outputs &&
                                       screen_wants(call, piece->operand),
                              .timed = pipeline->trace.out != NULL};
}

/* Describes a copy between the device and a region, if the piece lies in one. The GPU moves whole
 * rectangles, so a piece on the edge of a triangle of the program's goes through staging. */
static bool piece_place(const struct pipeline *pipeline, const struct call *call,
                        const struct region_use *region, const struct plan_piece *piece,
                        struct staging_slot *slot)
{
    if (region->index == REGION_STAGING)
        return false;
    struct shape shape = call_shape(call, piece->operand);
    struct block block = piece->block;
    int64_t pitch = call->matrix[piece->operand].ld * shape.element_bytes;
    bool on_edge =
        shape.part && block.row < block.col + block.cols && block.col < block.row + block.rows;
    if (pitch > STEP_MAX_PITCH || (on_edge && !pipeline->request.pooled_outputs))
        return false;
    slot->copy =
        (struct wire_copy){region->index,
                           call_element(call, piece->operand, block.row, block.col) - region->base,
                           pitch,
                           piece->device_offset,
                           piece->device_pitch,
                           block.rows * shape.element_bytes,
                           block.cols};
    slot->taken_bytes = 0;
    return true;
}

static bool upload_in_place(struct pipeline *pipeline, const struct plan_piece *piece,
                            struct staging_slot *slot)
{
    const struct call *call = pipeline->plan.call;
    if (!piece_place(pipeline, call, &pipeline->regions[piece->operand], piece, slot))
        return false;
    slot->task = task_describe(pipeline, call, piece, &(struct wire_copy){0}, true);
    slot->task.kind = TASK_READ;
    slot->task.timed = false;
    if (slot->task.scans)
        copy_workers_submit(pipeline->workers, &slot->task);
    return true;
}

static void uploads_stage(struct pipeline *pipeline)
{
    struct staging_ring *ring = &pipeline->up;
    const struct call *call = pipeline->plan.call;
    for (; ring->staged < ring->emitted && ring->staged - ring->retired < RING_STEPS;
         ring->staged++) {
        const struct plan_piece *piece = &ring->pieces[ring->staged % LOOKAHEAD];
        struct staging_slot *slot = &ring->slots[ring->staged % RING_STEPS];
        if (upload_in_place(pipeline, piece, slot))
            continue;
        if (!slot_allocate(ring, piece, call_shape(call, piece->operand).element_bytes))
            break;
        slot->task = task_describe(pipeline, call, piece, &slot->copy, true);
        copy_workers_submit(pipeline->workers, &slot->task);
    }
}

static struct step *step_post(struct pipeline *pipeline, enum queue queue,
                              struct staging_ring *ring)
{
    const struct plan_piece *piece = &ring->pieces[ring->posted % LOOKAHEAD];
    struct step *step = &pipeline->connection->channel->steps[queue][ring->posted % RING_STEPS];
    memcpy(step->after, piece->after, sizeof step->after);
    step->copy = copy_flatten(ring->slots[ring->posted % RING_STEPS].copy, piece);
    ring->posted++;
    return step;
}

/* Lets one upload do the work of the next, if that follows it both in staging and in the grant.
 * What lies between them is padding. */
static void uploads_merge(struct wire_copy *first, struct wire_copy *next)
{
    int64_t distance = next->host_offset - first->host_offset;
    if (first->height != 1 || next->height != 1 || first->region || next->region ||
        distance != round_up(first->width, STAGING_ALIGNMENT) ||
        distance != next->device_offset - first->device_offset)
        return;
    first->host_pitch = first->device_pitch = first->width = distance + next->width;
    next->width = 0;
}

static void task_trace(struct pipeline *pipeline, enum stage stage, const struct copy_task *task)
{
    if (task->timed)
        trace_span(&pipeline->trace, stage, (struct span){task->start_ns, task->end_ns});
}

static void uploads_post(struct pipeline *pipeline)
{
    struct staging_ring *ring = &pipeline->up;
    struct channel *channel = pipeline->connection->channel;
    bool express = pipeline->plan.express;
    while (ring->posted < ring->staged &&
           copy_task_is_done(&ring->slots[ring->posted % RING_STEPS].task)) {
        const struct copy_task *task = &ring->slots[ring->posted % RING_STEPS].task;
        uint32_t *exponent = &pipeline->exponents[ring->pieces[ring->posted % LOOKAHEAD].operand];
        *exponent = (uint32_t)max64(*exponent, task->exponent);
        task_trace(pipeline, STAGE_PACK, task);
        struct step *step = step_post(pipeline, QUEUE_UPLOAD, ring);
        pipeline->unpublished_bytes += step->copy.width * step->copy.height;
        if (express && ring->posted - pipeline->published == 2)
            uploads_merge(&channel->steps[QUEUE_UPLOAD][pipeline->published % RING_STEPS].copy,
                          &step->copy);
    }
    /* Among many clients the link is busy anyway, and one large step uses it best. */
    bool worth_a_step = pipeline->unpublished_bytes >= PUBLISH_BYTES &&
                        !connection_is_crowded(pipeline->connection);
    if (pipeline->published < ring->posted &&
        (!express || worth_a_step || ring->posted == ring->staged)) {
        atomic_store_explicit(&channel->posted[QUEUE_UPLOAD], ring->posted, memory_order_release);
        pipeline->published = ring->posted;
        pipeline->unpublished_bytes = 0;
    }
}

static void runs_post(struct pipeline *pipeline)
{
    struct channel *channel = pipeline->connection->channel;
    uint32_t end = (uint32_t)min64(pipeline->runs_emitted, pipeline->done[QUEUE_RUN] + RING_STEPS);
    if (pipeline->runs_posted == end)
        return;
    for (uint32_t i = pipeline->runs_posted; i < end; i++)
        channel->steps[QUEUE_RUN][i % RING_STEPS] = pipeline->runs[i % LOOKAHEAD];
    pipeline->runs_posted = end;
    atomic_store_explicit(&channel->posted[QUEUE_RUN], end, memory_order_release);
}

/* The server may grant a call and run its steps just as we give it up. A pooled call's downloads
 * overwrite its input, so they wait until we have seen the grant: a call that has not can then
 * always start again. */
static void downloads_post(struct pipeline *pipeline)
{
    struct staging_ring *ring = &pipeline->down;
    if (pipeline->request.pooled_outputs && !pipeline->outcome.granted)
        return;
    while (ring->staged < ring->emitted && ring->staged - ring->retired < RING_STEPS) {
        const struct plan_piece *piece = &ring->pieces[ring->staged % LOOKAHEAD];
        if (!piece_place(pipeline, &pipeline->results, &pipeline->output_regions[piece->operand],
                         piece, &ring->slots[ring->staged % RING_STEPS]) &&
            !slot_allocate(ring, piece,
                           call_shape(&pipeline->results, piece->operand).element_bytes))
            break;
        ring->staged++;
        struct step *step = step_post(pipeline, QUEUE_DOWNLOAD, ring);
        if (pipeline->direct)
            step->copy.width = 0;
        atomic_store_explicit(&pipeline->connection->channel->posted[QUEUE_DOWNLOAD], ring->posted,
                              memory_order_release);
    }
}

/* A range of eigenpairs is downloaded at its largest. The caller has room only for those found. */
static struct plan_piece piece_trim(const struct call *results, struct plan_piece piece)
{
    struct shape shape = call_result_shape(results, piece.operand);
    piece.block.rows = clamp64(shape.rows - piece.block.row, 0, piece.block.rows);
    piece.block.cols = clamp64(shape.cols - piece.block.col, 0, piece.block.cols);
    return piece;
}

static void downloads_commit(struct pipeline *pipeline)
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
        struct staging_slot *slot = &ring->slots[ring->arrived % RING_STEPS];
        struct copy_task *task = &slot->task;
        if (slot->copy.region != REGION_STAGING || !piece.block.rows || !piece.block.cols) {
            *task = (struct copy_task){0};
            continue;
        }
        *task = task_describe(pipeline, call, &piece, &slot->copy, false);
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

static void ring_retire(struct staging_ring *ring)
{
    ring->used -= ring->slots[ring->retired++ % RING_STEPS].taken_bytes;
}

static void downloads_retire(struct pipeline *pipeline)
{
    struct staging_ring *ring = &pipeline->down;
    while (ring->retired < ring->arrived) {
        struct copy_task *task = &ring->slots[ring->retired % RING_STEPS].task;
        if (!copy_task_is_done(task))
            break;
        if (task->has_stopped)
            not_finite_commit(pipeline, task);
        else if (pipeline->request.remainder)
            remainder_mark(pipeline->request.remainder,
                           ring->pieces[ring->retired % LOOKAHEAD].block, LINE_DONE);
        pipeline->outcome.exceptions |= task->exceptions;
        task_trace(pipeline, STAGE_UNPACK, task);
        ring_retire(ring);
    }
}

/* Takes in the server's counts, which may not pass what was posted. */
static void done_read(struct pipeline *pipeline)
{
    const uint32_t posted[] = {pipeline->published, pipeline->runs_posted, pipeline->down.posted};
    struct channel *channel = pipeline->connection->channel;
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++) {
        uint32_t *done = &pipeline->done[queue];
        int64_t end =
            min64(atomic_load_explicit(&channel->done[queue], memory_order_acquire), posted[queue]);
        for (; *done < end; ++*done)
            if (pipeline->trace.out)
                trace_span(&pipeline->trace, STAGE_UPLOAD + queue,
                           channel->spans[queue][*done % RING_STEPS]);
    }
}

static uint32_t staging_rings_position(const struct pipeline *pipeline)
{
    return pipeline->up.staged + pipeline->up.posted + pipeline->up.retired +
           pipeline->done[QUEUE_RUN] + pipeline->down.posted + pipeline->down.arrived +
           pipeline->down.retired;
}

bool staging_rings_advance(struct pipeline *pipeline)
{
    uint32_t before = staging_rings_position(pipeline);
    if (pipeline->outcome.granted)
        done_read(pipeline);
    while (pipeline->up.retired < pipeline->done[QUEUE_UPLOAD])
        ring_retire(&pipeline->up);
    downloads_commit(pipeline);
    downloads_retire(pipeline);
    runs_post(pipeline);
    downloads_post(pipeline);
    uploads_stage(pipeline);
    uploads_post(pipeline);
    return staging_rings_position(pipeline) != before;
}

bool staging_rings_are_copying(const struct pipeline *pipeline)
{
    return pipeline->up.posted < pipeline->up.staged ||
           pipeline->down.retired < pipeline->down.arrived;
}

void staging_rings_settle(struct pipeline *pipeline)
{
    for (uint32_t i = pipeline->up.posted; i < pipeline->up.staged; i++)
        copy_workers_finish(pipeline->workers, &pipeline->up.slots[i % RING_STEPS].task);
    for (uint32_t i = pipeline->down.retired; i < pipeline->down.arrived; i++)
        copy_workers_finish(pipeline->workers, &pipeline->down.slots[i % RING_STEPS].task);
    downloads_retire(pipeline);
}
