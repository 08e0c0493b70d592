/* Chooses the memory and the threads for a call, and tries again with less memory if the device is
 * short of it or the call's share has shrunk. */
#include "client/offload/offload.h"

#include "client/connect/gpus.h"
#include "client/host/memory.h"
#include "client/host/state.h"
#include "client/offload/crashes.h"
#include "client/offload/pipeline.h"
#include "client/plan/planner.h"

#include <string.h>

#define REPEATABLE_BYTES GIB
#define LEAST_BYTES (128 * KIB)

static void copy_pool_prepare(struct client_context *context, const struct offload_request *request)
{
    struct cores cores = {.own = 1};
    int64_t useful = cores_useful((int64_t)call_total_bytes(request->call));
    if (useful > 1)
        cores = cores_choose(context->connection.status_page, &gpus_known()->machine,
                             copy_pool_awake(&context->copy_pool), useful);
    cores.own = 1 + (int)divide_up(cores.own - 1, request->others + 1);
    cores.borrowed = (int)divide_up(cores.borrowed, request->others + 1);
    copy_pool_resize(&context->copy_pool, &cores);
}

static enum reason operand_place(struct connection *connection, const struct call *call,
                                 enum operand operand, bool wanted, struct region_use *use)
{
    struct shape shape = call_shape(call, operand);
    const struct matrix *matrix = &call->matrix[operand];
    *use = (struct region_use){REGION_STAGING};
    return wanted
               ? region_use(connection, matrix->data,
                            ((shape.cols - 1) * matrix->ld + shape.rows) * shape.element_bytes, use)
               : REASON_NONE;
}

static enum reason regions_find(struct pipeline *pipeline)
{
    const struct call *call = pipeline->request.call;
    bool pooled = pipeline->request.pooled_outputs != NULL;
    /* Many small calls at once cross faster from staging than from where their inputs lie. */
    bool staged = pipeline->plan.express && pipeline->plan.crowded;
    enum reason fault = REASON_NONE;
    for (enum operand operand = 0; operand < OPERAND_COUNT && !fault; operand++) {
        struct shape shape = call_shape(call, operand);
        fault = operand_place(pipeline->connection, call, operand, shape.is_input && !staged,
                              &pipeline->regions[operand]);
        fault = fault
                    ? fault
                    : operand_place(pipeline->connection, &pipeline->results, operand,
                                    shape.is_output && pooled, &pipeline->output_regions[operand]);
    }
    return fault;
}

/* Whether the result is collected in the context's buffer. */
static bool result_is_buffered(const struct offload_request *request)
{
    return call_is_whole(request->call) && !request->pooled_outputs;
}

static bool plan_choose(struct pipeline *pipeline)
{
    const struct offload_request *request = &pipeline->request;
    const struct status_page *status_page = pipeline->connection->status_page;
    int64_t limit_bytes = status_page->memory_limit_bytes;
    int64_t share_bytes = request->repeatable ? min64(limit_bytes, REPEATABLE_BYTES)
                                              : status_page->memory_offer_bytes;
    /* The tiling decides the result's bits, and so may C's address, by which cuBLAS can choose its
     * kernel. So a repeatable call ignores the crowd. */
    bool crowded = !request->repeatable && connection_is_crowded(pipeline->connection);
    pipeline->may_shrink = !request->repeatable && !call_is_whole(request->call);
    if (!plan_make(&pipeline->plan, request->call, share_bytes, crowded))
        return plan_make(&pipeline->plan, request->call, limit_bytes, crowded);
    if (!request->repeatable)
        plan_lead(&pipeline->plan, &status_page->rates, share_bytes);
    return true;
}

enum reason offload_begin(struct client_context *context, const struct offload_request *request)
{
    /* As late as can be: the server that this call has waited for may replace one that crashed. */
    if (call_is_whole(request->call) && crashes_look_up(request->call))
        return REASON_SOLVER_ERROR;
    struct pipeline *pipeline = &context->pipeline;
    pipeline->connection = &context->connection;
    pipeline->copy_pool = &context->copy_pool;
    pipeline->request = *request;
    pipeline->results = *request->call;
    if (request->pooled_outputs) {
        memcpy(pipeline->results.matrix, request->pooled_outputs, sizeof pipeline->results.matrix);
        pipeline->results.beta = (struct scalar){0};
    }
    if (!plan_choose(pipeline))
        return REASON_TOO_LARGE;
    if (result_is_buffered(request) &&
        !result_buffer_prepare(&context->result_buffer, &pipeline->results))
        return REASON_NO_MEMORY;
    enum reason fault = regions_find(pipeline);
    if (fault) {
        result_buffer_free(&context->result_buffer);
        return fault;
    }
    copy_pool_prepare(context, request);
    context->copy_pool.on_call = true;
    pipeline_start(pipeline);
    return REASON_NONE;
}

/* Starts again, if the call has failed only for want of memory before any of it was done. */
static bool plan_retry(struct pipeline *pipeline)
{
    struct plan *plan = &pipeline->plan;
    struct outcome outcome = pipeline->outcome;
    bool crowded_out = outcome.reason == REASON_TOO_LARGE && pipeline->may_shrink;
    if (!crowded_out &&
        (outcome.reason != REASON_NO_MEMORY || outcome.granted || pipeline->request.repeatable))
        return false;
    int64_t bytes = crowded_out ? min64(pipeline->connection->status_page->memory_offer_bytes,
                                        plan->device_bytes - 1)
                                : plan->device_bytes / 2;
    struct plan smaller;
    bool shrinks = bytes >= LEAST_BYTES && plan_make(&smaller, plan->call, bytes, plan->crowded);
    if (!shrinks && !crowded_out)
        return false;
    pipeline_stop(pipeline);
    if (shrinks)
        *plan = smaller;
    else
        pipeline->may_shrink = false;
    pipeline_start(pipeline);
    return true;
}

bool offload_advance(struct client_context *context)
{
    return pipeline_advance(&context->pipeline) || plan_retry(&context->pipeline);
}

enum reason offload_failure(const struct client_context *context)
{
    return context->pipeline.outcome.reason;
}

bool offload_is_waiting(const struct client_context *context)
{
    return context->pipeline.wait.since_ns != 0;
}

bool offload_is_granted(const struct client_context *context)
{
    return context->pipeline.outcome.granted;
}

static struct outcome offload_end(struct client_context *context, bool committed)
{
    if (!committed && call_is_whole(context->pipeline.request.call))
        crashes_note(context->pipeline.request.call, context->connection.status_page);
    /* The CPU library may need the room, for this call or for a later one. */
    if (result_is_buffered(&context->pipeline.request) &&
        (!committed || host_address_space_is_limited()))
        result_buffer_free(&context->result_buffer);
    else if (result_is_buffered(&context->pipeline.request))
        result_buffer_rest(&context->result_buffer);
    context->copy_pool.on_call = false;
    context->pipeline.outcome.committed = committed;
    return context->pipeline.outcome;
}

struct outcome offload_commit(struct client_context *context)
{
    struct pipeline *pipeline = &context->pipeline;
    pipeline_stop(pipeline);
    pipeline->results.count = pipeline->outcome.count;
    if (result_is_buffered(&pipeline->request))
        result_buffer_commit(&context->copy_pool, pipeline->request.call, &pipeline->results);
    return offload_end(context, true);
}

/* Whether any column of the downloads that have arrived was written. */
static bool downloads_were_written(const struct staging_ring *ring)
{
    int64_t cols = ring->retired;
    for (uint32_t i = ring->retired; i < ring->arrived; i++) {
        const struct job *job = &ring->slots[i % RING_STEPS].job;
        cols += job->block.cols;
        for (int chunk = 0; chunk < JOB_MAX_CHUNKS; chunk++)
            cols -= job->cols_left[chunk];
    }
    return cols > 0;
}

bool offload_stop(struct client_context *context)
{
    struct pipeline *pipeline = &context->pipeline;
    pipeline_stop(pipeline);
    return !call_is_whole(pipeline->request.call) && !pipeline->request.pooled_outputs &&
           downloads_were_written(&pipeline->down);
}

struct outcome offload_abort(struct client_context *context,
                             void (*finish)(void *argument, const struct call *call,
                                            struct block block),
                             void *argument)
{
    struct pipeline *pipeline = &context->pipeline;
    const struct staging_ring *down = &pipeline->down;
    if (!offload_stop(context))
        return offload_end(context, false);
    host_exceptions_take();
    for (uint32_t i = down->retired; i < down->arrived; i++) {
        const struct job *job = &down->slots[i % RING_STEPS].job;
        for (int chunk = 0; chunk < JOB_MAX_CHUNKS; chunk++)
            if (job->cols_left[chunk])
                finish(argument, pipeline->plan.call, job_remainder(job, chunk));
    }
    plan_visit_downloads(&pipeline->plan, &pipeline->sink, down->arrived, finish, argument);
    pipeline->outcome.exceptions |= host_exceptions_take();
    return offload_end(context, true);
}

struct outcome offload_run(struct client_context *context, const struct offload_request *request,
                           void (*finish)(void *argument, const struct call *call,
                                          struct block block),
                           void *argument)
{
    enum reason refusal = offload_begin(context, request);
    if (refusal)
        return (struct outcome){refusal};
    while (offload_advance(context))
        continue;
    return offload_failure(context) ? offload_abort(context, finish, argument)
                                    : offload_commit(context);
}
