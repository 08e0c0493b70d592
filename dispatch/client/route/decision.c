/* From top to bottom: screen the call, choose a method, decide by that method, and record the side
 * in the job's table. A call that the table already has follows its entry. */
#include "client/route/decision.h"

#include "client/host/state.h"
#include "client/job/fingerprint.h"
#include "client/job/identity.h"
#include "client/offload/context_ahead.h"
#include "client/offload/context_wait.h"
#include "client/offload/crashes.h"
#include "client/offload/offload.h"
#include "client/route/caller.h"
#include "cpu/provider.h"
#include "routines/validate.h"

/* Under BLASMUX_MIN_SIZE, a call always accepts a queue this long, unless BLASMUX_MAX_WAIT is
 * set. */
#define TOLERATED_WAIT_NS (100 * MILLISECOND)

/* What this process has learned of plain calls [0] and of pooled calls [1]. */
static struct router routers[2];

bool call_size_is_given(const struct call *call)
{
    return settings_get()->min_size[call->routine][call->type] != AUTO;
}

enum reason decision_screen(const struct call *call, enum mode mode)
{
    if (mode == MODE_CPU || (call_is_whole(call) && !settings_get()->lapack))
        return REASON_DISABLED;
    if (mode != MODE_GPU &&
        call_multiply_adds(call) < caller_threshold(mode, call->routine, call->type))
        return REASON_SMALL;
    if (call_invalid_argument(call))
        return REASON_INVALID;
    if (call_is_trivial(call))
        return REASON_TRIVIAL;
    if (mode == MODE_REPEATABLE && !call_size_is_given(call) &&
        call_flops(call) < REPEATABLE_INTENSITY * call_total_bytes(call))
        return REASON_SMALL;
    return host_rounds_to_nearest() ? REASON_NONE : REASON_ROUNDING;
}

static void method_choose(struct decision *d)
{
    bool is_auto = d->mode == MODE_AUTO;
    /* The signs of eigenvectors and singular vectors depend on the side that computed them. */
    bool has_signs = call_operation(d->call)->fixed_route || caller.is_in_eigenproblem;
    d->job = is_auto && job_is_on_one_node() ? job_shared_get() : NULL;
    d->must_agree_without_table =
        is_auto ? !d->job || !job_shared_reaches_all(d->job) : d->mode != MODE_GPU;
    bool has_threshold =
        d->pooled ? settings_get()->pooled_min_size[d->call->routine][d->call->type] != AUTO
                  : call_size_is_given(d->call);
    if (d->mode == MODE_GPU || has_threshold || (!is_auto && !d->pooled))
        d->method = METHOD_FORCED;
    else
        d->method = has_signs || d->must_agree_without_table ? METHOD_RULE : METHOD_ESTIMATES;
    d->follows_load = is_auto && !has_signs &&
                      (!d->must_agree_without_table || settings_get()->max_wait_ns != AUTO);
}

static int cpu_threads(const struct decision *d)
{
    return d->provider ? (int)max64(provider_thread_count(d->provider), 1) : 1;
}

struct estimate decision_estimate(const struct decision *d, const struct status_page *status_page)
{
    struct conditions conditions = conditions_observe(status_page, cpu_threads(d), d->pooled);
    return router_estimate(&routers[d->pooled != NULL], d->call, &conditions);
}

static enum reason rule_decide_on(struct decision *d, const struct gpu *gpu)
{
    struct conditions conditions =
        conditions_nominal(gpu, cpu_threads(d), job_ranks_per_gpu(), d->pooled);
    d->estimate = estimate_make(d->call, &conditions);
    return router_rule(&d->estimate);
}

/* Tries the best possible GPU first, so that a call that would lose even there starts no survey. */
static enum reason rule_decide(struct decision *d)
{
    enum reason reason = rule_decide_on(d, NULL);
    if (!reason && !gpus_known()->count)
        reason = gpus_survey(environ);
    if (reason)
        return reason;
    return gpus_known()->count ? rule_decide_on(d, &gpus_known()->gpus[0]) : REASON_NO_DEVICE;
}

/* METHOD_ESTIMATES in a process that has no free channel, and so no status page to read. It may
 * start a server in the background. */
static enum reason cold_decide(struct decision *d)
{
    d->estimate = decision_estimate(d, NULL);
    if (router_verdict(&d->estimate))
        return REASON_SLOWER;
    enum reason reason = contexts_obstacle();
    if (reason)
        return reason;
    bool should_start = false;
    reason = router_choose_cold(&routers[d->pooled != NULL], &d->estimate, d->job->is_under_run,
                                &should_start);
    if (should_start)
        context_open_ahead(AUTO);
    return reason;
}

/* Returns how long the call may queue for the GPU: by default, its own time on the CPU. */
static int64_t wait_allowed_ns(const struct decision *d)
{
    if (settings_get()->max_wait_ns != AUTO)
        return settings_get()->max_wait_ns;
    return max64((int64_t)d->estimate.total_ns[SIDE_CPU],
                 d->method == METHOD_ESTIMATES ? 0 : TOLERATED_WAIT_NS);
}

/* Decides by the server's rates and queue. BLASMUX_MAX_WAIT, if set, alone says whether a queue is
 * too long, and overrides the router's REASON_BUSY. */
static enum reason load_decide(struct decision *d, const struct status_page *status_page)
{
    bool wait_is_given = settings_get()->max_wait_ns != AUTO;
    d->estimate = decision_estimate(d, status_page);
    d->has_seen_server = true;
    if ((wait_is_given || d->method != METHOD_ESTIMATES) &&
        d->estimate.wait_ns > (double)wait_allowed_ns(d))
        return REASON_BUSY;
    if (d->method != METHOD_ESTIMATES)
        return REASON_NONE;
    enum reason verdict = router_choose(&d->estimate);
    return verdict == REASON_BUSY && wait_is_given && d->estimate.wait_ns > 0 ? REASON_NONE
                                                                              : verdict;
}

static enum reason call_decide(struct decision *d, const struct client_context *context)
{
    enum reason reason = d->method == METHOD_RULE ? rule_decide(d) : REASON_NONE;
    if (reason || !d->follows_load)
        return reason;
    if (context)
        return load_decide(d, context->connection.status_page);
    return d->method == METHOD_ESTIMATES ? cold_decide(d) : REASON_NONE;
}

/* Proposes a state for the call's entry in the job's table, and updates d->entry and d->gpu from
 * the result. STATE_UNKNOWN only reads. Returns the entry's reason if it is STATE_ON_CPU, else
 * REASON_NONE. */
static enum reason entry_propose(struct decision *d, enum side_state state, int detail)
{
    if (!d->job || d->entry.state >= STATE_ON_GPU)
        return d->entry.state == STATE_ON_CPU ? d->entry.detail : REASON_NONE;
    d->entry = job_table_update(&d->job->table, d->fingerprint,
                                (struct table_entry){state, (uint8_t)detail});
    if (d->entry.state == STATE_ON_CPU)
        return d->entry.detail;
    d->gpu = d->entry.state ? &d->job->gpus[d->entry.detail] : d->gpu;
    return REASON_NONE;
}

enum reason decision_make(struct decision *d)
{
    method_choose(d);
    if (d->job && !d->pooled)
        d->fingerprint = fingerprint_of(d->call);
    enum reason reason = entry_propose(d, STATE_UNKNOWN, 0);
    if (crashes_are_known(d->call))
        return REASON_SOLVER_ERROR;
    if (d->entry.state)
        return reason;
    struct client_context *context = d->follows_load ? context_try_acquire() : NULL;
    reason = call_decide(d, context);
    if (context)
        context_return(context, CONTEXT_HEALTHY);
    return reason ? decision_leave_gpu(d, reason) : REASON_NONE;
}

/* Sets how long the offload waits before it gives up as REASON_BUSY. After has_waited there is by
 * default no limit on the first answer: a new server's is slow, and to take that for a queue would
 * commit every equal call to the CPU. */
static void waits_set(const struct decision *d, struct offload_request *request)
{
    request->queued_ns = request->unanswered_ns = FOREVER;
    if (!d->follows_load || d->entry.state == STATE_ON_GPU)
        return;
    request->queued_ns = wait_allowed_ns(d);
    if (settings_get()->max_wait_ns != AUTO || (d->method == METHOD_ESTIMATES && !d->has_waited))
        request->unanswered_ns = max64(request->queued_ns, TOLERATED_SILENCE_NS);
}

enum reason decision_review(struct decision *d, const struct client_context *context,
                            struct offload_request *request)
{
    bool is_first_server = !d->has_seen_server;
    d->has_waited |= is_first_server;
    /* Another process may have decided while this one waited. */
    enum reason reason = is_first_server ? entry_propose(d, STATE_UNKNOWN, 0) : REASON_NONE;
    if (!reason && is_first_server && d->follows_load && d->entry.state != STATE_ON_GPU) {
        enum reason verdict = load_decide(d, context->connection.status_page);
        reason = d->entry.state ? REASON_NONE : verdict;
    }
    if (!reason && d->job && !d->entry.state) {
        int gpu_index = job_shared_list_gpu(d->job, context_gpu(context));
        reason = gpu_index < 0 ? REASON_LIMIT : entry_propose(d, STATE_TRYING, gpu_index);
    }
    d->gpu = d->gpu || reason ? d->gpu : context_gpu(context);
    waits_set(d, request);
    return reason;
}

bool decision_keep_gpu(struct decision *d)
{
    return entry_propose(d, STATE_ON_GPU, d->entry.detail) == REASON_NONE;
}

enum reason decision_leave_gpu(struct decision *d, enum reason reason)
{
    return d->job ? entry_propose(d, STATE_ON_CPU, (int)reason) : reason;
}

void decision_learn(const struct decision *d, enum side side, int64_t elapsed_ns)
{
    if (d->method == METHOD_ESTIMATES && d->estimate.class_stats)
        router_learn(&routers[d->pooled != NULL], &d->estimate, side, elapsed_ns);
}

enum reason decision_explain(struct decision *d, const struct client_context *context)
{
    method_choose(d);
    d->estimate = decision_estimate(d, context ? context->connection.status_page : NULL);
    return context ? call_decide(d, context) : REASON_NONE;
}
