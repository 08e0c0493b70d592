/* An upload is posted when its step is written to the channel, and published when the channel's
 * `posted` count includes it. Only an express call delays publishing, to merge small uploads. */
#include "client/offload/uploads.h"

#include "client/offload/piece_copy.h"

/* An express call holds its uploads back until it has this many bytes or nothing left to pack. */
#define PUBLISH_BYTES (768 * KIB)

/* Returns true if the device can read the piece from its region. Nothing is packed then, but the
 * piece is still scanned if it has to be screened. */
static bool upload_in_place(struct pipeline *pipeline, const struct plan_piece *piece,
                            struct ring_entry *entry)
{
    const struct call *call = pipeline->plan.call;
    if (!piece_use_region(pipeline, call, &pipeline->regions[piece->operand], piece, entry))
        return false;
    entry->task = piece_task_describe(pipeline, call, piece, &(struct wire_copy){0}, true);
    entry->task.kind = TASK_READ;
    entry->task.timed = false;
    if (entry->task.scans)
        copy_workers_submit(pipeline->workers, &entry->task);
    return true;
}

void uploads_stage(struct pipeline *pipeline)
{
    struct staging_ring *ring = &pipeline->up;
    const struct call *call = pipeline->plan.call;
    for (; ring->staged < ring->emitted && ring->staged - ring->retired < RING_STEPS;
         ring->staged++) {
        const struct plan_piece *piece = &ring->pieces[ring->staged % LOOKAHEAD];
        struct ring_entry *entry = &ring->entries[ring->staged % RING_STEPS];
        if (upload_in_place(pipeline, piece, entry))
            continue;
        if (!ring_allocate(ring, piece, call_shape(call, piece->operand).element_bytes))
            break;
        entry->task = piece_task_describe(pipeline, call, piece, &entry->copy, true);
        copy_workers_submit(pipeline->workers, &entry->task);
    }
}

/* Extends `first` to cover `next` and makes `next` empty, if `next` follows it both in staging and
 * in the grant. Only alignment padding lies between them. */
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

void uploads_post(struct pipeline *pipeline)
{
    struct staging_ring *ring = &pipeline->up;
    struct channel *channel = pipeline->connection->channel;
    bool express = pipeline->plan.express;
    while (ring->posted < ring->staged &&
           copy_task_is_done(&ring->entries[ring->posted % RING_STEPS].task)) {
        const struct copy_task *task = &ring->entries[ring->posted % RING_STEPS].task;
        uint32_t *exponent = &pipeline->exponents[ring->pieces[ring->posted % LOOKAHEAD].operand];
        *exponent = (uint32_t)max64(*exponent, task->exponent);
        piece_task_trace(pipeline, STAGE_PACK, task);
        struct step *step = ring_post(ring, channel->steps[QUEUE_UPLOAD]);
        pipeline->unpublished_bytes += step->copy.width * step->copy.height;
        if (express && ring->posted - pipeline->published == 2)
            uploads_merge(&channel->steps[QUEUE_UPLOAD][pipeline->published % RING_STEPS].copy,
                          &step->copy);
    }
    /* With many clients the link is busy anyway, and one large step uses it best. */
    bool worth_a_step = pipeline->unpublished_bytes >= PUBLISH_BYTES &&
                        !connection_is_crowded(pipeline->connection);
    if (pipeline->published < ring->posted &&
        (!express || worth_a_step || ring->posted == ring->staged)) {
        /* Release: the steps and the packed bytes, for the server that reads this count. */
        atomic_store_explicit(&channel->posted[QUEUE_UPLOAD], ring->posted, memory_order_release);
        pipeline->published = ring->posted;
        pipeline->unpublished_bytes = 0;
    }
}
