/* Chooses the device memory and the copy threads for a call. It plans the call again in less memory
 * if the device is short of it, or if the server's offer has shrunk. */
#include "client/offload/offload.h"

#include "base/log.h"
#include "client/host/memory.h"
#include "client/offload/contexts.h"
#include "client/offload/crashes.h"
#include "client/offload/pipeline.h"
#include "client/plan/planner.h"
#include "client/report/tally.h"

#include <string.h>

/* Sets *use to the region that holds the operand, or to staging if none does or it is not
 * `wanted`. */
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
    const struct call *call = pipeline->plan.call;
    bool pooled = pipeline->request.pooled_outputs != NULL;
    /* When many clients make small calls, inputs cross faster from staging than from a region. */
    bool staged = pipeline->plan.express && pipeline->crowded;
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

/* Whether the call may need the context's result buffer. */
static bool result_is_buffered(const struct pipeline *pipeline)
{
    return call_is_whole(pipeline->plan.call) && !pipeline->request.pooled_outputs;
}

static void plan_choose(struct pipeline *pipeline)
{
    const struct status_page *status_page = pipeline->connection->status_page;
    int64_t share_bytes = status_page->memory_offer_bytes;
    struct plan *plan = &pipeline->plan;
    *plan = *pipeline->request.plan;
    plan->remainder = pipeline->request.remainder;
    plan->lane = pipeline->request.lane;
    plan_arrange(plan, share_bytes);
    pipeline->crowded = connection_is_crowded(pipeline->connection);
    plan_add_leading_slices(plan, &status_page->rates, share_bytes, pipeline->crowded);
}

enum reason offload_begin(struct client_context *context, const struct offload_request *request)
{
    const struct call *call = request->plan->call;
    /* Checked as late as possible: the server that this call waited for may replace a crashed
     * one. */
    if (crashes_are_known(call))
        return REASON_SOLVER_ERROR;
    if (request->plan->least_bytes > context->connection.status_page->memory_limit_bytes)
        return REASON_TOO_LARGE;
    struct pipeline *pipeline = &context->pipeline;
    pipeline->connection = &context->connection;
    pipeline->workers = &context->workers;
    pipeline->request = *request;
    pipeline->results = *call;
    if (request->pooled_outputs) {
        memcpy(pipeline->results.matrix, request->pooled_outputs, sizeof pipeline->results.matrix);
        pipeline->results.beta = (struct scalar){0};
    }
    plan_choose(pipeline);
    if (result_is_buffered(pipeline) &&
        !result_buffer_prepare(&context->result_buffer, call, &pipeline->results))
        return REASON_NO_MEMORY;
    enum reason fault = regions_find(pipeline);
    if (fault) {
        result_buffer_free(&context->result_buffer);
        return fault;
    }
    context_prepare_threads(context, cores_useful((int64_t)call_total_bytes(call)),
                            request->other_lanes);
    context->workers.call_in_progress = true;
    pipeline_start(pipeline);
    return REASON_NONE;
}

/* Restarts the call with the same tiles in fewer slots, and returns true, if it failed only for
 * lack of device memory and was never granted. A plan that exceeds the server's offer shrinks to
 * the offer, and a plan that the device could not allocate is halved. */
static bool plan_retry(struct pipeline *pipeline)
{
    struct plan *plan = &pipeline->plan;
    struct outcome outcome = pipeline->outcome;
    bool exceeds_share = outcome.reason == REASON_TOO_LARGE;
    if ((!exceeds_share && outcome.reason != REASON_NO_MEMORY) || outcome.granted ||
        plan->device_bytes == plan->least_bytes)
        return false;
    log_write(LOG_INFO, "a call is planned again, in less device memory");
    pipeline_stop(pipeline);
    plan_arrange(plan, exceeds_share ? min64(pipeline->connection->status_page->memory_offer_bytes,
                                             plan->device_bytes - 1)
                                     : plan->device_bytes / 2);
    pipeline_start(pipeline);
    return true;
}

bool offload_advance(struct client_context *context)
{
    return pipeline_advance(&context->pipeline) || plan_retry(&context->pipeline);
}

bool offload_is_waiting(const struct client_context *context)
{
    return context->pipeline.wait.since_ns != 0;
}

bool offload_is_granted(const struct client_context *context)
{
    return context->pipeline.outcome.granted;
}

/* Commits the result buffer if the call has succeeded. The buffer is then trimmed or freed, since
 * the CPU library may need the memory, for this call or a later one. */
static void result_buffer_finish(struct client_context *context)
{
    struct pipeline *pipeline = &context->pipeline;
    if (pipeline->outcome.committed) {
        result_buffer_commit(&context->workers, pipeline->plan.call, &pipeline->results);
        result_buffer_trim(&context->result_buffer);
    } else {
        result_buffer_free(&context->result_buffer);
    }
}

struct outcome offload_end(struct client_context *context)
{
    struct pipeline *pipeline = &context->pipeline;
    struct outcome *outcome = &pipeline->outcome;
    const struct call *call = pipeline->plan.call;
    if (!outcome->reason && !pipeline_is_finished(pipeline))
        outcome->reason = REASON_BUSY;
    pipeline_stop(pipeline);
    if (call_is_whole(call) || pipeline->request.pooled_outputs)
        outcome->committed = !outcome->reason;
    else
        outcome->committed = pipeline->down.retired > 0 && pipeline->request.remainder->has_done;
    if (call_is_whole(call) && outcome->reason)
        crashes_note(call, context->connection.status_page);
    if (result_is_buffered(pipeline))
        result_buffer_finish(context);
    context->workers.call_in_progress = false;
    return *outcome;
}

struct outcome offload_run(struct client_context *context, const struct offload_request *request)
{
    enum reason refusal = offload_begin(context, request);
    if (refusal)
        return (struct outcome){refusal};
    while (offload_advance(context))
        continue;
    return offload_end(context);
}

void offload_return_context(struct client_context *context, struct outcome outcome)
{
    int gpu = context->connection.gpu;
    enum reason reason = outcome.reason;
    /* A server that was gone before it granted the call has usually just exited when idle. */
    bool missed = reason == REASON_SERVER_DIED && !outcome.granted;
    bool broken = reason_rows[reason].loses_server && !missed;
    /* If the CPU library takes the call over, it may need the address space that staging
     * occupies. */
    bool in_the_way = !outcome.committed && outcome.granted && host_address_space_is_tight();
    bool stale = missed || in_the_way || reason == REASON_RECLAIMED;
    if (outcome.committed)
        tally_gpu(gpu);
    if (!reason)
        gpu_worked(gpu);
    if (context_return(context, broken ? CONTEXT_FAULTY : stale ? CONTEXT_STALE : CONTEXT_HEALTHY))
        gpu_faulted(gpu, reason);
}
