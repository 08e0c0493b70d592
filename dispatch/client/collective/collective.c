/* Puts a call to the vote, hands it to its library if it is declined, and records it. The library
 * may then make calls of its own that we take, which come here too. */
#include "client/collective/collective.h"

#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "client/collective/round.h"
#include "client/collective/vote.h"
#include "client/report/tally.h"
#include "client/route/caller.h"

/* The routine that this thread is in, having been declined. */
static _Thread_local struct declined {
    enum reason reason; /* REASON_NONE if there is no such routine */
    bool is_final;      /* all its ranks were told so, and none votes on its inner calls */
} declined;

bool collective_is_small(const struct call *call)
{
    int64_t dimension = call_is_whole(call) ? call->k : min64(min64(call->m, call->n), call->k);
    return dimension < COLLECTIVE_GATE && settings_get()->scalapack != SCALAPACK_ALWAYS;
}

/* The parts of such a call would fare no better on the GPU than the whole. */
static bool reason_is_final(const struct call *call, enum reason reason)
{
    return reason == REASON_SLOWER || reason == REASON_SINGULAR || reason == REASON_NOT_FINITE ||
           (call_is_whole(call) && reason_suspects_input(reason));
}

static void library_call(const struct collective *collective, enum reason reason)
{
    struct declined outer = declined;
    declined = (struct declined){reason, collective->is_wrapper ||
                                             reason_is_final(&collective->call, reason)};
    bool was_in_eigenproblem = caller.is_in_eigenproblem;
    caller.is_in_eigenproblem |= call_operation(&collective->call)->fixed_route;
    collective->front_end->forward(collective, reason);
    caller.is_in_eigenproblem = was_in_eigenproblem;
    declined = outer;
}

static enum reason operands_locate(struct collective *collective)
{
    if (!vote_is_safe() && collective->front_end->ranks(collective) > 1)
        return REASON_UNCONFIRMED;
    memset(collective->inputs, 0, sizeof collective->inputs);
    memset(collective->outputs, 0, sizeof collective->outputs);
    return collective->front_end->locate(collective);
}

static enum reason vote_and_call(struct collective *collective)
{
    struct leader leader = {0};
    enum reason reason = round_repeat(collective, &leader);
    if (reason) {
        int64_t start_ns = clock_now_ns();
        library_call(collective, reason);
        decision_learn(&leader.decision, SIDE_CPU, clock_now_ns() - start_ns);
    }
    return reason;
}

static void call_record(const struct collective *collective, enum reason reason,
                        const struct timer *timer)
{
    if (reason != REASON_SMALL && reason != REASON_DISABLED)
        caller.last_route = (int)reason;
    char name[ROUTINE_NAME_BYTES] = "";
    if (timer)
        collective->front_end->name(collective, name);
    int32_t ranks = timer ? collective->front_end->ranks(collective) : 1;
    tally_collective(name, &collective->call, reason, ranks, timer);
}

void collective_run(struct collective *collective, enum reason reason)
{
    if (declined.is_final) {
        collective->front_end->forward(collective, declined.reason);
        return;
    }
    reason = reason ? reason : operands_locate(collective);
    /* The library's own thin calls are not the program's, and are not recorded. */
    if (reason && declined.reason) {
        library_call(collective, reason);
        return;
    }
    struct timer started;
    struct timer *timer = *settings_get()->report ? &started : NULL;
    if (timer)
        timer_start(timer, true);
    if (reason)
        library_call(collective, reason);
    else
        reason = vote_and_call(collective);
    call_record(collective, reason, timer);
}
