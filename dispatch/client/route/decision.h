/* Decides whether a call, plain or pooled, runs on the CPU or the GPU, such that equal calls in a
 * job get the same side. Nothing here offloads. docs/routing.md describes the policy. */
#pragma once

#include "client/job/shared.h"
#include "client/offload/context.h"
#include "client/route/router.h"
#include "cpu/library.h"

/* In repeatable mode, an offloaded call needs this many flops for each byte that it moves. */
enum { REPEATABLE_INTENSITY = 16 };

enum method {
    METHOD_FORCED,   /* the mode or BLASMUX_MIN_SIZE has chosen the GPU */
    METHOD_RULE,     /* the cost model, on figures that are equal on all nodes and in all runs */
    METHOD_ESTIMATES /* the cost model, on measured rates and load, with learned corrections */
};

struct decision {
    /* The caller fills these in, and zeroes the rest. */
    const struct call *call;
    enum mode mode;
    struct provider *provider;       /* the caller's CPU library, or NULL */
    const struct grid_costs *pooled; /* NULL for a plain call */
    uint64_t fingerprint;            /* of a pooled call; decision_make computes a plain call's */

    enum method method;
    bool follows_load; /* the call may go to the CPU because the GPU is busy */
    /* Equal calls may run where the job's table does not reach: on other nodes, or in other
     * runs. */
    bool must_agree_without_table;
    bool has_seen_server; /* `estimate` was made from a server's status page */
    /* decision_review was reached without has_seen_server: no channel was free at first, or the
     * load was not looked at. */
    bool has_waited;
    struct job_shared *job;   /* NULL if the table is not used */
    struct table_entry entry; /* the call's entry in the job's table, as last seen */
    const struct gpu *gpu;    /* the call must run on this GPU's model; NULL until that is known */
    struct estimate estimate;

    /* For attempt.c, which a pooled call enters once in each round. */
    int failures;              /* tries on a server that have failed */
    bool has_met_crash;        /* one of them ended in REASON_DEVICE_ERROR */
    struct stopwatch shortage; /* the time spent in shortage_await */
};

/* The checks that need no GPU. Returns the reason for which the arguments, the settings or the
 * thread's rounding mode keep the call on the CPU, or REASON_NONE. */
enum reason decision_screen(const struct call *call, enum mode mode);

/* Whether BLASMUX_MIN_SIZE has a threshold for the call. */
bool call_size_is_given(const struct call *call);

/* Makes the first decision, for a call that has passed decision_screen. Returns the reason for the
 * CPU, or REASON_NONE if the call should wait for a server. It does not wait for one itself. */
enum reason decision_make(struct decision *decision);

/* Completes the decision once the call holds a context. Returns the reason if the call goes to the
 * CPU after all. Otherwise sets the request's time limits and decision->gpu, which may be of
 * another model than the context's GPU. */
enum reason decision_review(struct decision *decision, const struct client_context *context,
                            struct offload_request *request);

/* Call it before the first result is written: it commits the table's entry to the GPU. Returns
 * false if an equal call has run on the CPU. */
bool decision_keep_gpu(struct decision *decision);

/* For a call that does not get the GPU: commits the table's entry to the CPU. Returns the reason to
 * report, or REASON_NONE if an equal call has run on the GPU, so that this one must too. */
enum reason decision_leave_gpu(struct decision *decision, enum reason reason);

/* Whether the call is bound to the GPU: an equal call has run there, or may have without the table
 * showing it. A result from the CPU might then have other bits. */
static inline bool decision_is_bound(const struct decision *decision)
{
    return decision->entry.state == STATE_ON_GPU ||
           (decision->must_agree_without_table && decision->entry.state != STATE_ON_CPU);
}

/* Passes the call's time to router_learn, if the call was decided by METHOD_ESTIMATES. */
void decision_learn(const struct decision *decision, enum side side, int64_t elapsed_ns);

/* For `blasmux explain`: like decision_make, but it neither reads nor writes the job's table.
 * `context` may be NULL. */
enum reason decision_explain(struct decision *decision, const struct client_context *context);

/* Returns the corrected estimate, from the status page's rates and load. If that is NULL, assumes a
 * typical idle GPU. */
struct estimate decision_estimate(const struct decision *decision,
                                  const struct status_page *status_page);
