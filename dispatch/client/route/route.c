/* Screens a call, decides its side, offloads it if the GPU wins, and counts where it ran. */
#include "client/route/route.h"

#include "base/clock.h"
#include "base/log.h"
#include "client/host/state.h"
#include "client/report/rows.h"
#include "client/report/tally.h"
#include "client/route/attempt.h"
#include "client/route/caller.h"
#include "routines/names.h"
#include "routines/validate.h"

static bool reason_is_worth_logging(enum reason reason)
{
    return reason_rows[reason].is_fault || reason == REASON_EXCLUSIVE || reason == REASON_POOL;
}

void route_log_fallback(const struct decision *decision, enum reason reason,
                        const char *pooled_name)
{
    _Static_assert(REASON_COUNT <= 64, "a set of reasons is one word");
    static _Atomic uint64_t logged[2]; /* by must_agree: a bit for each reason already logged */
    bool follows_gpu = decision->entry.state == STATE_ON_GPU;
    bool must_agree = follows_gpu || decision->must_agree_without_table ||
                      call_operation(decision->call)->fixed_route;
    if (!(follows_gpu ? reason && !reason_rows[reason].is_inherent
                      : reason_is_worth_logging(reason)) ||
        (atomic_fetch_or(&logged[must_agree], UINT64_C(1) << reason) >> reason & 1))
        return;
    char name[ROUTINE_NAME_BYTES];
    routine_name(decision->call->routine, decision->call->type, name);
    log_write(
        must_agree ? LOG_WARN : LOG_INFO, "%s fell back to %s: %s.%s",
        pooled_name ? pooled_name : name, pooled_name ? "the program's library" : "the CPU",
        reason_rows[reason].meaning,
        must_agree
            ? " Its result is right, but its bits or signs may differ from other ranks' and runs'."
            : "");
}

static struct outcome call_try_gpu(struct decision *decision)
{
    if (call_overlaps(decision->call))
        return (struct outcome){REASON_OVERLAP};
    struct outcome outcome = {decision_make(decision)};
    if (!outcome.reason)
        outcome = attempt_plain(decision);
    route_log_fallback(decision, outcome.reason, NULL);
    return outcome;
}

/* Records the reason for blasmux_last_route. Returns false, and does not, if the call is below the
 * threshold or offload is disabled. */
static bool last_route_set(enum reason reason)
{
    bool large = reason != REASON_SMALL && reason != REASON_DISABLED;
    if (large)
        caller.last_route = (int)reason;
    return large;
}

/* Counts a small call that is to be timed as a sample, and returns its counter. Returns NULL if the
 * call is not small, or the thread has no counter for it. */
static struct small_counter *sample_count(const struct call *call, enum reason reason)
{
    struct small_counter *counter =
        caller.counters && (reason == REASON_SMALL || reason == REASON_DISABLED)
            ? caller_counter(call->routine, call->type, rows_size_power(call))
            : NULL;
    if (!counter || !small_counter_sample(counter, call, reason))
        return NULL;
    OWN_ADD(*caller.passed, 1);
    return counter;
}

bool route(struct routed_call *routed, enum abi abi, enum reason reason)
{
    struct host_state saved = host_state_save();
    enum mode mode = caller_prepare();
    enum reason screened = decision_screen(&routed->call, mode);
    if ((routed->counter = sample_count(&routed->call, screened))) {
        routed->reason = screened;
        routed->open = true;
        routed->declined_ns = 0;
        host_state_restore(saved);
        timer_start_sample(&routed->timer);
        return false;
    }
    bool reporting = *settings_get()->report;
    routed->timed = reporting;
    if (reporting)
        tally_time_start(&routed->timer, &routed->call);
    struct outcome outcome = {screened ? screened : reason};
    bool is_offered = !outcome.reason;
    if (is_offered) {
        routed->provider = routed->provider ? routed->provider : cpu_provider(abi);
        routed->decision = (struct decision){&routed->call, mode, routed->provider};
        outcome = call_try_gpu(&routed->decision);
    }
    bool large = last_route_set(outcome.reason);
    /* Counted now: the program's xerbla_ may never return. */
    tally_count(&routed->call, outcome.reason, outcome.committed);
    if (outcome.committed && reporting)
        tally_time(&routed->timer, &routed->call, outcome.reason, true);
    if (outcome.committed)
        routed->call.count = outcome.count;
    routed->reason = outcome.reason;
    routed->open = !outcome.committed && (reporting || large);
    routed->declined_ns = routed->open && is_offered ? clock_now_ns() : 0;
    host_state_restore(saved);
    if (outcome.committed && outcome.exceptions)
        host_exceptions_raise(outcome.exceptions);
    return outcome.committed;
}

void route_close(struct routed_call *routed)
{
    if (routed->counter) {
        small_counter_time(routed->counter, &routed->timer);
        return;
    }
    /* The CPU LAPACK's own calls to BLAS have overwritten last_route since route() set it. */
    last_route_set(routed->reason);
    if (routed->declined_ns)
        decision_learn(&routed->decision, SIDE_CPU, clock_now_ns() - routed->declined_ns);
    if (routed->timed)
        tally_time(&routed->timer, &routed->call, routed->reason, false);
}
