/* Three techniques, on top of the cost model in estimate.c.
 *
 * Each side's modelled time is multiplied by a correction factor, which is an exponential moving
 * average of measured time / modelled time.
 *
 * A side that is never used is never measured. So each call adds a share of its time to an
 * exploration budget, which pays for runs of calls on the side that seems slower.
 *
 * For calls that gain little, a server is started by ski rental: once the gains that they have
 * missed add up to the cost of starting it. */
#include "client/route/router.h"

#include "client/job/identity.h"
#include "routines/operands.h"

/* The weight of the newest call in the moving average. A call counts as taking at most MAX_SLOWDOWN
 * times its corrected estimate, since it may have met a page fault or the loading of a kernel. */
#define AVERAGE_WEIGHT 0.25
#define MAX_SLOWDOWN 3.0
/* The limit on a first correction factor: netlib's reference BLAS is this much slower than the
 * model. */
#define MAX_FIRST_CORRECTION 16.0
/* The share of each call's time that is added to the exploration budget. It is divided by
 * packed_ranks, since one rank's loss holds up all of them. */
#define EXPLORATION_SHARE 0.01
/* The time that a run of calls may lose on the GPU before they reach their steady speed, because
 * the server has to wake. The second is for a threaded CPU library: after a call, OpenBLAS's
 * threads spin for about 0.15 s on the cores that feed the GPU. */
#define WARM_UP_LOSS_NS 1e6
#define THREADED_WARM_UP_LOSS_NS 3e7

/* A call that would gain less does not wait for a server to start. router_rule cannot know whether
 * a server runs, so it requires this gain of every call. */
#define LEAST_GAIN_NS 1e6
/* What starting a server is taken to cost, by disturbing the program. */
#define SERVER_START_COST_NS 1e7

/* Calls of under 2^18 flops join those of 2^18 in the first bucket. */
enum { FIRST_BUCKET_LOG_FLOPS = 18 };

/* flop_bucket is log2 of the call's flops. shape_bucket is log2 of the ratio of the elements that
 * the call moves to those of a square product with as many flops, about 2 * flops^(2/3). */
static struct class_stats *class_stats_of(struct router *router, const struct call *call)
{
    int log_flops = log2_floor((int64_t)lesser(call_flops(call), 0x1p62));
    int log_elements = log2_floor(
        (int64_t)lesser(call_total_bytes(call) / (double)type_bytes(call->type), 0x1p62));
    int64_t flop_bucket = clamp64(log_flops - FIRST_BUCKET_LOG_FLOPS, 0, ROUTER_FLOP_BUCKETS - 1);
    int64_t shape_bucket =
        clamp64(log_elements - 2 * log_flops / 3 - 1, 0, ROUTER_SHAPE_BUCKETS - 1);
    return &router->classes[call->routine][call->type][flop_bucket][shape_bucket];
}

static double correction_or(double correction, double fallback)
{
    return correction > 0 ? correction : fallback;
}

struct estimate router_estimate(struct router *router, const struct call *call,
                                const struct conditions *conditions)
{
    struct estimate e = estimate_make(call, conditions);
    e.class_stats = class_stats_of(router, call);
    double cpu_fallback = correction_or(router->cpu_corrections[e.is_whole], 1);
    e.total_ns[SIDE_CPU] =
        e.model_ns[SIDE_CPU] * correction_or(e.class_stats->corrections[SIDE_CPU], cpu_fallback);
    e.total_ns[SIDE_GPU] =
        e.model_ns[SIDE_GPU] * correction_or(e.class_stats->corrections[SIDE_GPU], 1) +
        e.displaced_ns;
    return e;
}

/* The reason is REASON_BUSY if the GPU would win when idle, and is loaded: it has a queue, or a
 * correction factor so large that only another program's kernels can explain it. */
enum reason router_verdict(const struct estimate *e)
{
    double limit_ns = ROUTER_MARGIN * e->total_ns[SIDE_CPU];
    if (e->total_ns[SIDE_GPU] < limit_ns)
        return REASON_NONE;
    bool loaded = e->wait_ns > 0 || e->class_stats->corrections[SIDE_GPU] > MAX_SLOWDOWN;
    double alone_ns = e->model_ns[SIDE_GPU] - e->wait_ns + e->displaced_ns;
    return loaded && alone_ns < limit_ns ? REASON_BUSY : REASON_SLOWER;
}

/* Returns the time lost by a call that takes `taken_ns` on `side`, against the other side's
 * estimate. It is at least the margin, so that exploring always drains the budget and ends. */
static double loss_ns(const struct estimate *e, enum side side, double taken_ns)
{
    return greater(taken_ns - e->total_ns[!side], (1 - ROUTER_MARGIN) * e->total_ns[!side]);
}

/* A call explores the slower side if the budget, less the expected loss, stays above reserve_ns. To
 * begin a run there, the reserve is the warm-up loss. A run on the CPU goes on down to 0. A run on
 * the GPU may overdraw the budget by the warm-up loss, to outlast a slow spell: a call on the CPU
 * would only set the library's threads spinning again. */
enum reason router_choose(struct estimate *e)
{
    enum reason verdict = router_verdict(e);
    enum side slower = verdict ? SIDE_GPU : SIDE_CPU;
    enum side last = e->class_stats->was_on_gpu ? SIDE_GPU : SIDE_CPU;
    double warm_up_ns = e->cpu_threads > 1 ? THREADED_WARM_UP_LOSS_NS : WARM_UP_LOSS_NS;
    double reserve_ns = last != slower ? warm_up_ns : slower == SIDE_GPU ? -warm_up_ns : 0;
    e->is_exploring =
        e->class_stats->budget_ns - loss_ns(e, slower, e->total_ns[slower]) > reserve_ns;
    if (!e->is_exploring)
        return verdict;
    return slower == SIDE_GPU ? REASON_NONE : REASON_SLOWER;
}

/* Ranks that fill the node's cores mostly call at once, and go on when the last is served, so
 * gain_ns subtracts the other ranks' time on the GPU. But they may not call at once. So 1 / ranks
 * of a lone call's gain always counts towards the ski rental, and a long job starts a server and
 * finds out. */
enum reason router_choose_cold(struct router *router, const struct estimate *e, bool always_waits,
                               bool *should_start)
{
    double ranks = (double)clamp64(e->packed_ranks, 1, MOST_RANKS_PER_GPU);
    double lone_gain_ns = e->total_ns[SIDE_CPU] - e->total_ns[SIDE_GPU];
    double gain_ns = lone_gain_ns - (ranks - 1) * greater(e->link_ns, e->kernel_ns);
    *should_start = false;
    if (gain_ns > (always_waits ? 0 : LEAST_GAIN_NS))
        return REASON_NONE;
    double before_ns =
        (double)atomic_fetch_add(&router->missed_gain_ns, (int64_t)(lone_gain_ns / ranks));
    *should_start = before_ns + lone_gain_ns / ranks >= SERVER_START_COST_NS;
    return gain_ns > 0 ? REASON_STARTING : REASON_SLOWER;
}

enum reason router_rule(const struct estimate *e)
{
    double cpu_ns = e->model_ns[SIDE_CPU];
    return e->model_ns[SIDE_GPU] < lesser(ROUTER_MARGIN * cpu_ns, cpu_ns - LEAST_GAIN_NS)
               ? REASON_NONE
               : REASON_SLOWER;
}

/* Returns the moving average after one more ratio of measured to modelled time. An average of 0
 * means that there was none before, and the ratio replaces it. */
static float correction_update(double average, double ratio)
{
    if (average == 0)
        return (float)lesser(ratio, MAX_FIRST_CORRECTION);
    return (float)(average + AVERAGE_WEIGHT * (lesser(ratio, MAX_SLOWDOWN * average) - average));
}

void router_learn(struct router *router, const struct estimate *e, enum side side,
                  int64_t elapsed_ns)
{
    struct class_stats *stats = e->class_stats;
    double taken_ns = greater((double)elapsed_ns, 1);
    double ratio = taken_ns / e->model_ns[side];
    /* The GPU's model rests on measured rates, so its average starts from 1. The CPU's is a
     * guess. */
    double average = correction_or(stats->corrections[side], side == SIDE_GPU);
    atomic_store_explicit(&stats->corrections[side], correction_update(average, ratio),
                          memory_order_relaxed);
    if (side == SIDE_CPU)
        atomic_store_explicit(&router->cpu_corrections[e->is_whole],
                              correction_update(router->cpu_corrections[e->is_whole], ratio),
                              memory_order_relaxed);

    taken_ns += side == SIDE_GPU ? e->displaced_ns : 0;
    double change_ns = e->is_exploring
                           ? -loss_ns(e, side, taken_ns)
                           : EXPLORATION_SHARE * e->total_ns[side] / greater(e->packed_ranks, 1);
    /* The debt is bounded, or one exploring call in a suspended process would end all exploring. */
    double budget_ns = greater(stats->budget_ns + change_ns, -THREADED_WARM_UP_LOSS_NS);
    atomic_store_explicit(&stats->budget_ns, (float)budget_ns, memory_order_relaxed);
    atomic_store_explicit(&stats->was_on_gpu, side == SIDE_GPU, memory_order_relaxed);
}
