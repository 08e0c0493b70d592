/* Finds a context for a call, offloads it, and tells the model how long that took. */
#include "client/route/attempt.h"

#include "client/offload/crashes.h"
#include "client/offload/offload.h"
#include "client/route/connecting.h"
#include "client/route/lanes.h"
#include "client/route/model.h"
#include "client/route/rules.h"
#include "cpu/run.h"
#include "routines/validate.h"

/* What a server costs to start, and a further channel to open. */
#define COLD_START_NS 1.5e9
#define WARM_START_NS 5e7

enum { ATTEMPTS = 3 };

static enum reason context_seek(const struct call *call, struct ticket *ticket,
                                struct client_context **context)
{
    if (route_size_is_given(call))
        return context_demand(context);
    ticket->estimate = model_estimate(call, ticket->provider, NULL);
    ticket->learning = true;
    if (router_verdict(&ticket->estimate) != REASON_NONE)
        return REASON_SLOWER;
    enum reason obstacle = context_obstacle();
    if (obstacle)
        return obstacle;
    if (!model_favours_connecting(&ticket->estimate))
        return ticket->estimate.packed_ranks ? REASON_SLOWER : REASON_STARTING;
    double gain_ns = ticket->estimate.total_ns[SIDE_CPU] - ticket->estimate.total_ns[SIDE_GPU];
    bool quicker = gain_ns > (contexts_are_warm() ? WARM_START_NS : COLD_START_NS) &&
                   !model_head_start_panels(call, &ticket->estimate);
    return context_request(context, quicker ? (int64_t)gain_ns : 0);
}

/* Leaves *context set, and the request's waits filled in, if the call is to be offloaded. */
static enum reason context_find(struct ticket *ticket, bool fixed, struct offload_request *request,
                                struct client_context **context)
{
    const struct call *call = &ticket->call;
    *context = context_take();
    if (fixed)
        return *context ? REASON_NONE : context_demand(context);
    enum reason reason = *context ? REASON_NONE : context_seek(call, ticket, context);
    if (reason)
        return reason;
    ticket->estimate = model_estimate(call, ticket->provider, (*context)->connection.status_page);
    ticket->learning = true;
    reason = route_weigh(call, &ticket->estimate, true);
    if (reason) {
        context_return(*context, CONTEXT_SOUND);
        return reason;
    }
    request->queued_ns = route_wait_allowed_ns(call, &ticket->estimate);
    if (!route_size_is_given(call) || settings_get()->max_wait_ns != AUTO)
        request->unanswered_ns = max64(request->queued_ns, TOLERATED_SILENCE_NS);
    return REASON_NONE;
}

/* If the server fails after a commit, or a block is not finite, the CPU computes the blocks that
 * are left. */
static void block_recover(void *provider, const struct call *call, struct block block)
{
    provider_run_block(provider, call, block);
}

/* Concludes the context. */
static struct outcome contexts_run(struct ticket *ticket, bool fixed,
                                   struct client_context *context,
                                   const struct offload_request *request)
{
    const struct call *call = &ticket->call;
    struct client_context *lanes[MAX_LANES] = {context};
    int count = request->repeatable ? 1
                                    : lanes_gather(lanes, call, fixed ? NULL : &ticket->estimate,
                                                   fixed || route_size_is_given(call));
    if (count > 1)
        return split_run(lanes, count, request, ticket->provider);
    struct outcome outcome = offload_run(lanes[0], request, block_recover, ticket->provider);
    context_conclude(lanes[0], outcome);
    return outcome;
}

struct outcome attempt_make(struct ticket *ticket, enum mode mode)
{
    const struct call *call = &ticket->call;
    if (crashes_are_known(call))
        return (struct outcome){REASON_SOLVER_ERROR};
    bool fixed = route_is_fixed(call, mode);
    struct outcome outcome = {0};
    for (int i = 0; i < ATTEMPTS; i++) {
        struct client_context *context = NULL;
        struct offload_request request = {call, mode == MODE_REPEATABLE, FOREVER, FOREVER};
        enum reason reason = context_find(ticket, fixed, &request, &context);
        if (reason)
            return (struct outcome){reason};
        if (call_overlaps(call)) {
            context_return(context, CONTEXT_SOUND);
            return (struct outcome){REASON_OVERLAP};
        }
        int64_t start_ns = clock_now_ns();
        outcome = contexts_run(ticket, fixed, context, &request);
        int64_t elapsed_ns = clock_now_ns() - start_ns;
        /* A call that gave up waiting has still to be computed. */
        if (ticket->learning && (!outcome.reason || outcome.reason == REASON_BUSY))
            model_observe(&ticket->estimate, SIDE_GPU,
                          elapsed_ns +
                              (outcome.reason ? (int64_t)ticket->estimate.total_ns[SIDE_CPU] : 0));
        ticket->estimate.is_trial = false;
        if (!outcome_is_missed(outcome))
            break;
    }
    return outcome;
}
