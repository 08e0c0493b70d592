/* The top of a collective call: tries to pool it, forwards it to the program's own library if it is
 * declined, and records it for the report. That library may make nested calls to routines that
 * blasmux intercepts, so collective_run is re-entrant. */
#include "client/collective/collective.h"

#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "client/collective/round.h"
#include "client/collective/vote.h"
#include "client/report/tally.h"
#include "client/route/caller.h"

/* The innermost declined call that this thread's library is running. */
static _Thread_local struct declined {
    enum reason reason; /* why it was declined; REASON_NONE if there is no such call */
    bool is_final;      /* its nested calls skip the vote; the same on all of its ranks */
} declined;

bool collective_is_small(const struct call *call)
{
    int64_t dimension = call_is_whole(call) ? call->k : min64(min64(call->m, call->n), call->k);
    return dimension < COLLECTIVE_GATE && settings_get()->scalapack != SCALAPACK_ALWAYS;
}

/* Whether the nested calls of a call that was declined for `reason` would fare no better on the GPU
 * than the whole. */
static bool reason_is_final(const struct call *call, enum reason reason)
{
    return reason == REASON_SLOWER || reason == REASON_SINGULAR || reason == REASON_NOT_FINITE ||
           (call_is_whole(call) && reason_rows[reason].suspects_input);
}

/* Forwards a declined call to the program's library, with `declined` set for its nested calls. */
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

/* Fills in the grid and the operands' layouts. Returns a reason if the ranks must not vote. */
static enum reason operands_locate(struct collective *collective)
{
    if (!vote_is_safe() && collective->front_end->ranks(collective) > 1)
        return REASON_UNCONFIRMED;
    memset(collective->inputs, 0, sizeof collective->inputs);
    memset(collective->outputs, 0, sizeof collective->outputs);
    return collective->front_end->locate(collective);
}

/* Makes the call, pooled or else by the library. Returns REASON_NONE if it was pooled. */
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
    /* A nested call that is declined without a vote is the library's call and not the program's, so
     * it is not recorded. */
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
