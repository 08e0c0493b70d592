/* Two estimates, one margin, and trials of the slower side that are paid for from savings. */
#include "client/route/router.h"

#include "client/job/identity.h"
#include "routines/operands.h"

/* Each call moves its side's factor this far towards what it took. It counts as no slower than
 * so many times its estimate, since it may have met a page fault or a kernel being loaded. */
#define LEARNING_RATE 0.25
#define BELIEVED_SLOWDOWN 3.0
/* Beside the guess: netlib's reference BLAS. */
#define SLOWEST_LIBRARY 16.0
/* The share of a call's time that is saved for trials. Packed ranks divide it, since each one's
 * loss holds up all. */
#define SAVED_SHARE 0.01
/* What a run of calls may lose before the GPU shows its pace. The server has to wake. And after a
 * call, OpenBLAS's threads spin for about 0.15 s on the cores that feed the GPU. */
#define STAKE_NS 1e6
#define THREADED_STAKE_NS 3e7

/* A call that gains less does not wait for a server to start. The rule cannot know whether one
 * runs, so it asks every call for this much. */
#define LEAST_GAIN_NS 1e6
/* Starting a server disturbs the program, so lesser gains must first add up to this. */
#define WORTH_STARTING_NS 1e7

enum { SMALLEST_SIZE = 18 };

/* By flops, and by how many more elements the call moves than a cube of that many flops. */
static struct lesson *lesson_of(struct router *router, const struct call *call)
{
    int size = log2_floor((int64_t)lesser(call_flops(call), 0x1p62));
    int bulk = log2_floor(
        (int64_t)lesser(call_total_bytes(call) / (double)type_bytes(call->type), 0x1p62));
    return &router->lessons[call->routine][call->type]
                           [clamp64(size - SMALLEST_SIZE, 0, ROUTER_SIZES - 1)]
                           [clamp64(bulk - 2 * size / 3 - 1, 0, ROUTER_SHAPES - 1)];
}

static double factor_or(double factor, double guess)
{
    return factor > 0 ? factor : guess;
}

struct estimate router_estimate(struct router *router, const struct call *call,
                                const struct conditions *conditions)
{
    struct estimate e = estimate_make(call, conditions);
    e.lesson = lesson_of(router, call);
    double cpu_guess = factor_or(router->cpu_factors[e.is_whole], 1);
    e.total_ns[SIDE_CPU] = e.plain_ns[SIDE_CPU] * factor_or(e.lesson->factors[SIDE_CPU], cpu_guess);
    e.total_ns[SIDE_GPU] =
        e.plain_ns[SIDE_GPU] * factor_or(e.lesson->factors[SIDE_GPU], 1) + e.displaced_ns;
    return e;
}

/* A GPU is busy if it would win without its queue, or without a slowness that only another
 * program's kernels can explain. */
enum reason router_verdict(const struct estimate *e)
{
    double bar_ns = ROUTER_MARGIN * e->total_ns[SIDE_CPU];
    if (e->total_ns[SIDE_GPU] < bar_ns)
        return REASON_NONE;
    bool loaded = e->wait_ns > 0 || e->lesson->factors[SIDE_GPU] > BELIEVED_SLOWDOWN;
    double alone_ns = e->plain_ns[SIDE_GPU] - e->wait_ns + e->displaced_ns;
    return loaded && alone_ns < bar_ns ? REASON_BUSY : REASON_SLOWER;
}

/* What a call that takes this long loses against the other side's estimate. It is never nothing,
 * so every trial ends. */
static double loss_ns(const struct estimate *e, enum side side, double taken_ns)
{
    return greater(taken_ns - e->total_ns[!side], (1 - ROUTER_MARGIN) * e->total_ns[!side]);
}

/* A trial begins with a stake saved. On the CPU it may spend that. Calls that are on the GPU may
 * also borrow one, so they outlast a slow spell there that a call on the CPU would only renew. */
enum reason router_choose(struct estimate *e)
{
    enum reason verdict = router_verdict(e);
    enum side slower = verdict ? SIDE_GPU : SIDE_CPU;
    enum side last = e->lesson->was_on_gpu ? SIDE_GPU : SIDE_CPU;
    double stake_ns = e->cpu_threads > 1 ? THREADED_STAKE_NS : STAKE_NS;
    double floor_ns = last != slower ? stake_ns : slower == SIDE_GPU ? -stake_ns : 0;
    e->is_trial = e->lesson->savings_ns - loss_ns(e, slower, e->total_ns[slower]) > floor_ns;
    if (!e->is_trial)
        return verdict;
    return slower == SIDE_GPU ? REASON_NONE : REASON_SLOWER;
}

/* Packed ranks mostly call together, and go on when the last is served. But that need not be so: a
 * share of the lone gain always counts towards a server, and a long job finds out. */
enum reason router_choose_cold(struct router *router, const struct estimate *e, bool always_waits,
                               bool *should_start)
{
    double ranks = (double)clamp64(e->packed_ranks, 1, MOST_RANKS_PER_GPU);
    double lone_ns = e->total_ns[SIDE_CPU] - e->total_ns[SIDE_GPU];
    double gain_ns = lone_ns - (ranks - 1) * greater(e->link_ns, e->kernel_ns);
    *should_start = false;
    if (gain_ns > (always_waits ? 0 : LEAST_GAIN_NS))
        return REASON_NONE;
    double before_ns = (double)atomic_fetch_add(&router->missed_ns, (int64_t)(lone_ns / ranks));
    *should_start = before_ns + lone_ns / ranks >= WORTH_STARTING_NS;
    return gain_ns > 0 ? REASON_STARTING : REASON_SLOWER;
}

enum reason router_rule(const struct estimate *e)
{
    double cpu_ns = e->plain_ns[SIDE_CPU];
    return e->plain_ns[SIDE_GPU] < lesser(ROUTER_MARGIN * cpu_ns, cpu_ns - LEAST_GAIN_NS)
               ? REASON_NONE
               : REASON_SLOWER;
}

/* A first observation replaces the guess. */
static float factor_learn(double known, double seen)
{
    if (known == 0)
        return (float)lesser(seen, SLOWEST_LIBRARY);
    return (float)(known + LEARNING_RATE * (lesser(seen, BELIEVED_SLOWDOWN * known) - known));
}

void router_learn(struct router *router, const struct estimate *e, enum side side,
                  int64_t elapsed_ns)
{
    struct lesson *lesson = e->lesson;
    double taken_ns = greater((double)elapsed_ns, 1);
    double seen = taken_ns / e->plain_ns[side];
    /* The GPU's arithmetic rests on measured rates, so it counts as known. */
    double known = factor_or(lesson->factors[side], side == SIDE_GPU);
    atomic_store_explicit(&lesson->factors[side], factor_learn(known, seen), memory_order_relaxed);
    if (side == SIDE_CPU)
        atomic_store_explicit(&router->cpu_factors[e->is_whole],
                              factor_learn(router->cpu_factors[e->is_whole], seen),
                              memory_order_relaxed);

    taken_ns += side == SIDE_GPU ? e->displaced_ns : 0;
    double change_ns = e->is_trial ? -loss_ns(e, side, taken_ns)
                                   : SAVED_SHARE * e->total_ns[side] / greater(e->packed_ranks, 1);
    /* One trial in a suspended process must not end all others. */
    double savings_ns = greater(lesson->savings_ns + change_ns, -THREADED_STAKE_NS);
    atomic_store_explicit(&lesson->savings_ns, (float)savings_ns, memory_order_relaxed);
    atomic_store_explicit(&lesson->was_on_gpu, side == SIDE_GPU, memory_order_relaxed);
}
