/* Uploads and downloads each have their own part of staging, so neither can hold up the other. */
#include "client/offload/queues.h"

#include <string.h>

#include "client/offload/downloads.h"
#include "client/offload/uploads.h"

#define LARGEST_PIECE_BYTES (4 * MIB)
#define EXPRESS_PIECE_BYTES (2 * MIB)

/* Uploads and downloads each get half of staging. If a tiled call's result is small, uploads get
 * 7/8 and larger pieces, which use the link better. */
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

void queues_reset(struct pipeline *pipeline)
{
    memset(&pipeline->up, 0, offsetof(struct staging_ring, entries));
    memset(&pipeline->down, 0, offsetof(struct staging_ring, entries));
    memset(pipeline->done, 0, sizeof pipeline->done);
    memset(pipeline->exponents, 0, sizeof pipeline->exponents);
    staging_divide(pipeline);
    pipeline->runs_emitted = pipeline->runs_posted = pipeline->published = 0;
    pipeline->unpublished_bytes = 0;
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

/* Copies the server's `done` counts, capped at what was posted. Acquire: the downloaded bytes and
 * the spans that the server wrote before each count. */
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

/* A sum that grows whenever a step advances. */
static uint32_t queues_progress(const struct pipeline *pipeline)
{
    return pipeline->up.staged + pipeline->up.posted + pipeline->up.retired +
           pipeline->done[QUEUE_RUN] + pipeline->down.posted + pipeline->down.arrived +
           pipeline->down.retired;
}

bool queues_advance(struct pipeline *pipeline)
{
    uint32_t before = queues_progress(pipeline);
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
    return queues_progress(pipeline) != before;
}

bool queues_are_copying(const struct pipeline *pipeline)
{
    return pipeline->up.posted < pipeline->up.staged ||
           pipeline->down.retired < pipeline->down.arrived;
}

void queues_finish_copies(struct pipeline *pipeline)
{
    for (uint32_t i = pipeline->up.posted; i < pipeline->up.staged; i++)
        copy_workers_finish(pipeline->workers, &pipeline->up.entries[i % RING_STEPS].task);
    for (uint32_t i = pipeline->down.retired; i < pipeline->down.arrived; i++)
        copy_workers_finish(pipeline->workers, &pipeline->down.entries[i % RING_STEPS].task);
    downloads_retire(pipeline);
}
