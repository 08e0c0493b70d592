/* The CPU's panels also show the model how fast the CPU is, before it weighs the rest. */
#include "client/route/head_start.h"

#include "client/connect/gpus.h"
#include "client/host/state.h"
#include "client/offload/context.h"
#include "client/route/attempt.h"
#include "client/route/connecting.h"
#include "client/route/model.h"
#include "cpu/run.h"
#include "routines/parts.h"

/* Enough to reach a server that runs already. */
#define FIRST_WAIT_NS (50 * MILLISECOND)

static unsigned part_compute(struct provider *provider, const struct call *part)
{
    struct estimate estimate = model_estimate(part, provider, NULL);
    int64_t start_ns = clock_now_ns();
    host_exceptions_take();
    provider_run(provider, part);
    unsigned exceptions = host_exceptions_take();
    model_observe(&estimate, SIDE_CPU, clock_now_ns() - start_ns);
    return exceptions;
}

static enum reason context_await(int64_t wait_ns)
{
    struct client_context *context = NULL;
    enum reason reason = context_request(&context, wait_ns);
    if (!reason)
        context_return(context, CONTEXT_SOUND);
    return reason;
}

/* The parts of a block add to each other, so each is finished before the next. */
static void rest_offload(const struct ticket *ticket, struct block rest, struct outcome *outcome,
                         bool *on_gpu)
{
    struct parts parts;
    parts_of_block(&parts, &ticket->call, rest);
    outcome->reason = REASON_NONE;
    for (int i = 0; i < parts.count; i++) {
        struct ticket part = {.call = parts.calls[i], .provider = ticket->provider};
        struct outcome own = attempt_make(&part, MODE_AUTO);
        outcome->exceptions |=
            own.committed ? own.exceptions : part_compute(ticket->provider, &part.call);
        outcome->reason = own.reason ? own.reason : outcome->reason;
        *on_gpu |= own.committed;
    }
}

struct outcome head_start_run(struct ticket *ticket, bool *on_gpu)
{
    const struct call *call = &ticket->call;
    int count = model_head_start_panels(call, &ticket->estimate);
    if (!count)
        return (struct outcome){REASON_STARTING};
    /* A machine without a GPU says so at once, and its CPU library gets the call as it came. */
    enum reason reason = context_await(gpus_known()->count ? 0 : FIRST_WAIT_NS);
    if (reason != REASON_STARTING) {
        struct outcome whole = reason ? (struct outcome){reason} : attempt_make(ticket, MODE_AUTO);
        *on_gpu = whole.committed;
        return whole;
    }
    struct outcome outcome = {REASON_STARTING, .committed = true};
    int done = 0;
    do {
        struct parts parts;
        parts_of_block(&parts, call, panels_block(call, done, done + 1, count));
        for (int i = 0; i < parts.count; i++)
            outcome.exceptions |= part_compute(ticket->provider, &parts.calls[i]);
    } while (++done < count && context_await(0) == REASON_STARTING);
    if (done < count)
        rest_offload(ticket, panels_block(call, done, count, count), &outcome, on_gpu);
    return outcome;
}
