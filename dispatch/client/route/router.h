/* Where would this call finish first? The answer is a function of the call, the conditions and a
 * struct router alone: nothing here reads a clock, a setting or a server. docs/routing.md has the
 * rule in words. */
#pragma once

#include <stdatomic.h>

#include "client/route/estimate.h"
#include "protocol/reason.h"

/* The GPU must win by this much, since it also takes cores and memory bandwidth from others. */
#define ROUTER_MARGIN 0.9

enum { ROUTER_SIZES = 32, ROUTER_SHAPES = 3 };

/* What the calls of one routine, size and shape have shown. */
struct lesson {
    _Atomic float factors[SIDE_COUNT]; /* observed over plain time; 0 until observed */
    _Atomic float savings_ns;          /* what may be lost in finding out; it can be a debt */
    atomic_bool was_on_gpu;            /* the last call */
};

/* It starts as zero bytes. Threads share it without a lock: a lost update costs one observation. */
struct router {
    struct lesson lessons[ROUTINE_COUNT][TYPE_COUNT][ROUTER_SIZES][ROUTER_SHAPES];
    _Atomic float cpu_factors[2]; /* over all calls, in BLAS and in LAPACK: a new lesson's guess */
    _Atomic int64_t missed_ns;    /* what calls would have gained if there had been a server */
};

struct estimate router_estimate(struct router *router, const struct call *call,
                                const struct conditions *conditions);

/* By the estimates alone: REASON_NONE, REASON_SLOWER or REASON_BUSY. */
enum reason router_verdict(const struct estimate *estimate);

/* The verdict, or its opposite for a trial, which is noted in the estimate. */
enum reason router_choose(struct estimate *estimate);

/* For a call that would win on an idle GPU, in a process that has no channel. REASON_NONE says that
 * it is to wait for one, which with `always_waits` any gain is worth. Otherwise *should_start says
 * whether to start a server for later calls. */
enum reason router_choose_cold(struct router *router, const struct estimate *estimate,
                               bool always_waits, bool *should_start);

/* The rule's verdict, on an estimate from nominal conditions: REASON_NONE or REASON_SLOWER. */
enum reason router_rule(const struct estimate *estimate);

void router_learn(struct router *router, const struct estimate *estimate, enum side side,
                  int64_t elapsed_ns);
