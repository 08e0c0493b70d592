/* The retry loop around an offload. A call falls back to the CPU only if no equal call has run on
 * the GPU, or if the GPU is lost. */
#include "client/route/attempt.h"

#include "base/log.h"
#include "client/host/state.h"
#include "client/offload/context_wait.h"
#include "client/offload/crashes.h"
#include "client/offload/offload.h"
#include "client/plan/planner.h"
#include "client/route/lanes.h"
#include "cpu/run.h"

/* Bounds shortage_await, even with BLASMUX_TIMEOUT=never. */
#define LONGEST_SHORTAGE_NS (10 * SECOND)
#define SHORTAGE_POLL_NS (20 * MILLISECOND)

/* Bounds one call's tries. The GPU usually counts as lost before that: see gpu_faulted. */
enum { MOST_FAILURES = 8 };

struct attempt {
    struct decision *decision;
    struct plan plan; /* its tiles are chosen once, and serve on every server */
    struct remainder remainder;
    struct offload_request request;
};

/* The bytes of a call for which shortage_await timed out, or 0. While it is set, no call waits for
 * a shortage to end. It is cleared when a call at least as large succeeds. */
static _Atomic double unserved_bytes;

static bool commit_is_allowed(void *decision)
{
    return decision_keep_gpu(decision);
}

/* Gets a context, and has decision_review confirm the decision. The context is on the thread's
 * usual GPU if that is of decision->gpu's model, and otherwise on decision->gpu itself. If a reason
 * is returned, no context is held. */
static enum reason context_find(struct attempt *attempt, struct client_context **context)
{
    struct decision *decision = attempt->decision;
    enum reason reason = context_acquire(context);
    if (!reason) {
        reason = decision_review(decision, *context, &attempt->request);
        if (!reason && gpus_are_alike(decision->gpu, context_gpu(*context)))
            return REASON_NONE;
        context_return(*context, CONTEXT_HEALTHY);
        if (reason)
            return reason;
    } else if (!decision->gpu) {
        return reason;
    }
    reason = context_acquire_on(decision->gpu, context);
    if (!reason && (reason = decision_review(decision, *context, &attempt->request)))
        context_return(*context, CONTEXT_HEALTHY);
    return reason;
}

static enum reason tiles_choose(struct attempt *attempt, const struct client_context *context)
{
    const struct call *call = attempt->decision->call;
    if (!plan_tile(&attempt->plan, call, context->connection.status_page->memory_limit_bytes))
        return REASON_TOO_LARGE;
    if (!call_is_whole(call) && !attempt->decision->pooled) {
        if (!remainder_open(&attempt->remainder, &attempt->plan))
            return REASON_NO_MEMORY;
        attempt->request.remainder = &attempt->remainder;
    }
    attempt->request.plan = &attempt->plan;
    return REASON_NONE;
}

/* Offloads the call on one GPU or several, and gives back every context, `context` included. */
static struct outcome lanes_run(struct attempt *attempt, struct client_context *context)
{
    struct client_context *lanes[MAX_LANES] = {context};
    int count = attempt->request.remainder ? lanes_gather(lanes, attempt->decision) : 1;
    if (count > 1)
        return split_run(lanes, count, &attempt->request);
    struct outcome outcome = offload_run(lanes[0], &attempt->request);
    offload_return_context(lanes[0], outcome);
    return outcome;
}

static struct outcome server_try(struct attempt *attempt)
{
    struct decision *decision = attempt->decision;
    struct client_context *context = NULL;
    enum reason reason = context_find(attempt, &context);
    if (!reason && !attempt->request.plan && (reason = tiles_choose(attempt, context)))
        context_return(context, CONTEXT_HEALTHY);
    if (reason)
        return (struct outcome){reason};
    int64_t start_ns = clock_now_ns();
    attempt->request.runs_alone = decision->has_met_crash;
    struct outcome outcome = lanes_run(attempt, context);
    decision->has_met_crash |= outcome.reason == REASON_DEVICE_ERROR;
    /* Only a first try is learned from. A call that gave up waiting has still to be computed, so
     * the GPU is charged the CPU's time too. */
    if (!decision->failures &&
        (outcome.reason == REASON_BUSY || (!outcome.reason && !decision->pooled))) {
        double cpu_ns = outcome.reason ? decision->estimate.total_ns[SIDE_CPU] : 0;
        decision_learn(decision, SIDE_GPU, clock_now_ns() - start_ns + (int64_t)cpu_ns);
        decision->estimate.is_exploring = false;
    }
    return outcome;
}

/* A shortage may pass: another program may release the GPU or its memory, or another client its
 * channel. Sleeps briefly and returns true if `reason` is a shortage that is still worth waiting
 * for. */
static bool shortage_await(struct decision *decision, enum reason reason)
{
    if ((reason != REASON_NO_MEMORY && reason != REASON_EXCLUSIVE && reason != REASON_LIMIT) ||
        unserved_bytes > 0)
        return false;
    if (!decision->shortage.last_ns)
        decision->shortage = stopwatch_start();
    if (stopwatch_tick(&decision->shortage, clock_now_ns()) >
        min64(settings_get()->timeout_ns, LONGEST_SHORTAGE_NS)) {
        unserved_bytes = call_total_bytes(decision->call);
        return false;
    }
    clock_nap(SHORTAGE_POLL_NS);
    return true;
}

/* Returns whether to try the GPU again after a failure. If not, it records the CPU in the job's
 * table, unless the reason is inherent. *reason may then change to that of an equal call which left
 * the GPU first. */
static bool call_should_retry(struct decision *decision, enum reason *reason)
{
    /* Every equal call meets an inherent reason by itself, so the table need not record it.
     * REASON_INACCURATE is the exception: it also keeps the inner calls of the CPU's LAPACK off the
     * GPU, so equal calls must get that same reason. */
    if (reason_rows[*reason].is_inherent && *reason != REASON_INACCURATE)
        return false;
    if (decision_is_bound(decision) && shortage_await(decision, *reason))
        return true;
    bool may_repeat = ++decision->failures < MOST_FAILURES && *reason != REASON_INACCURATE &&
                      !crashes_are_known(decision->call);
    if (may_repeat && (reason_rows[*reason].loses_server || *reason == REASON_RECLAIMED))
        return true;
    enum reason settled = decision_leave_gpu(decision, *reason);
    *reason = settled ? settled : *reason;
    return !settled && may_repeat;
}

/* `again` is NULL for a plain call. A pooled call stops at a failure that came after its grant. */
static struct outcome attempt_run(struct attempt *attempt, bool *again)
{
    const struct call *call = attempt->decision->call;
    attempt->request.may_commit = commit_is_allowed;
    attempt->request.argument = attempt->decision;
    struct outcome total = {0};
    for (bool retries = true; retries;) {
        struct outcome outcome = server_try(attempt);
        /* If no new server could be started, report the fault that ended the previous one. */
        if (outcome.reason == REASON_NO_SERVER && total.reason)
            outcome.reason = total.reason;
        if (outcome.reason && attempt->request.remainder &&
            !remainder_reset(attempt->request.remainder).tiles)
            outcome.reason = REASON_NONE;
        retries = outcome.reason && call_should_retry(attempt->decision, &outcome.reason);
        if (retries && outcome.reason != total.reason)
            log_write(LOG_INFO, "a call tries the GPU again after %s",
                      reason_rows[outcome.reason].name);
        outcome_add(&total, outcome);
        if (again && (*again = retries && outcome.granted))
            break;
    }
    if (!total.reason && unserved_bytes > 0 && call_total_bytes(call) >= unserved_bytes)
        unserved_bytes = 0;
    return total;
}

static void block_compute(void *provider, const struct call *call, struct block block)
{
    provider_run_block(provider, call, block);
}

struct outcome attempt_plain(struct decision *decision)
{
    struct attempt attempt = {decision};
    struct outcome outcome = attempt_run(&attempt, NULL);
    if (!outcome.reason && attempt.remainder.has_lines_for_cpu)
        outcome.reason = REASON_NOT_FINITE;
    if (outcome.reason && outcome.committed) {
        host_exceptions_take();
        remainder_visit(&attempt.remainder, block_compute, decision->provider);
        outcome.exceptions |= host_exceptions_take();
    }
    remainder_close(&attempt.remainder);
    return outcome;
}

struct outcome attempt_pooled(struct decision *decision, bool *again)
{
    struct attempt attempt = {decision, .request = {.pooled_outputs = decision->call->matrix}};
    return attempt_run(&attempt, again);
}
