/* Predicts whether the CPU or the GPU would finish a call first, and learns from the times that
 * calls take. The answer is a function of the call, the conditions and a struct router alone:
 * nothing here reads a clock, a setting or a server. docs/routing.md describes the policy. */
#pragma once

#include <stdatomic.h>

#include "client/route/estimate.h"
#include "protocol/reason.h"

/* The GPU is chosen only if it takes less than this fraction of the CPU's time, since an offload
 * also takes cores and memory bandwidth from other processes. */
#define ROUTER_MARGIN 0.9

enum { ROUTER_FLOP_BUCKETS = 32, ROUTER_SHAPE_BUCKETS = 3 };

/* What has been learned about one class of calls: those of one routine and type, with similar flops
 * and shape. See class_stats_of. */
struct class_stats {
    /* Correction factors: moving averages of measured time / model_ns. 0 until a call is
     * measured. */
    _Atomic float corrections[SIDE_COUNT];
    /* Exploration budget: the time that calls may lose on the side that seems slower. It can be
     * negative. */
    _Atomic float budget_ns;
    atomic_bool was_on_gpu; /* where the class's last call ran */
};

/* All that a process has learned. It starts as zero bytes. Threads share it without a lock: a lost
 * update costs one measurement. */
struct router {
    struct class_stats classes[ROUTINE_COUNT][TYPE_COUNT][ROUTER_FLOP_BUCKETS]
                              [ROUTER_SHAPE_BUCKETS];
    /* The CPU's correction factor over all BLAS calls [0] and all LAPACK calls [1]. A class uses it
     * until it has its own. */
    _Atomic float cpu_corrections[2];
    _Atomic int64_t missed_gain_ns; /* the time that calls would have gained with a server */
};

/* Returns estimate_make's result, with total_ns corrected by what the call's class has shown. */
struct estimate router_estimate(struct router *router, const struct call *call,
                                const struct conditions *conditions);

/* Compares the two total_ns. Returns REASON_NONE for the GPU, or REASON_SLOWER or REASON_BUSY. */
enum reason router_verdict(const struct estimate *estimate);

/* Returns router_verdict's answer, or the opposite side if the exploration budget can pay for that.
 * In that case it sets estimate->is_exploring. */
enum reason router_choose(struct estimate *estimate);

/* For a call that would win on an idle GPU, in a process that has no channel. Returns REASON_NONE
 * if the call should wait for a channel; with `always_waits`, any gain is worth that. Otherwise the
 * call runs on the CPU, and *should_start says whether to start a server for later calls. */
enum reason router_choose_cold(struct router *router, const struct estimate *estimate,
                               bool always_waits, bool *should_start);

/* The verdict of METHOD_RULE, on an estimate from conditions_nominal. It uses nothing that was
 * learned. Returns REASON_NONE for the GPU, or REASON_SLOWER. */
enum reason router_rule(const struct estimate *estimate);

/* Updates the class's correction factor and exploration budget, after a call that took `elapsed_ns`
 * on `side`. `estimate` is that call's, from router_estimate. */
void router_learn(struct router *router, const struct estimate *estimate, enum side side,
                  int64_t elapsed_ns);
