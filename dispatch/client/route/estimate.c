/* The GPU's rates are measured by its server, or follow from its model. The CPU's are a guess. */
#include "client/route/estimate.h"

#include "base/clock.h"
#include "client/connect/gpus.h"
#include "client/copy/cores.h"
#include "client/plan/plan.h"
#include "protocol/cost.h"
#include "routines/operands.h"

/* Per ns: one core's double-precision flops, and the bytes that a core and a node copy. */
#define CORE_FLOPS 40.0
#define CORE_COPY_BYTES 7.0
#define NODE_COPY_BYTES 40.0
/* The CPU library gains from one thread for each so many flops of a call. */
#define FLOPS_PER_THREAD 4e6
/* Where MPI ranks fill the cores, each offload makes the server take a core from a rank for about
 * this long, and the other ranks then wait for that rank. */
#define DISPLACEMENT_NS 4e5

/* Eigenproblems and SVDs spend much of their time outside level 3. They reach this fraction of
 * CORE_FLOPS, and can use one thread for each so many columns. */
#define SPECTRAL_EFFICIENCY 0.3
#define SPECTRAL_COLUMNS_PER_THREAD 128.0
/* The fraction of such a call's CPU time that the values take, without vectors. The GPU always
 * computes all vectors. */
#define VALUES_SHARE 0.35

/* Rates in a grid, per ns: a core's flops in pdgemm, the bytes that a core copies into the pool,
 * and the bytes that one rank receives by messages. */
#define GRID_CORE_FLOPS 25.0
#define GRID_CORE_COPY_BYTES 4.0
#define MESSAGE_BYTES 1.0
/* A pooled call's fixed cost: synchronising the ranks, and waking them and the server. */
#define POOL_OVERHEAD_NS 5e5

/* Flops per ns of a typical data-centre GPU, and a bound that no model beats. */
#define GOOD_FLOPS 15000.0
#define BEST_FLOPS 1e6

/* With a typical link and latency: 30 GB/s one way, 22 GB/s each way at once, and 30 us. */
static struct rates rates_nominal(double single_flops, double double_flops)
{
    return (struct rates){
        30, 30, 22, {single_flops, double_flops, single_flops, double_flops}, 30000};
}

/* Caches cores_share for 64 calls: it makes a system call, and its answer rarely changes. */
static int copy_threads_count(const struct status_page *status_page)
{
    static _Thread_local struct {
        uint16_t age, threads;
    } cached;
    if (cached.age++ % 64 == 0)
        cached.threads = (uint16_t)cores_share(status_page, &gpus_known()->machine);
    return cached.threads;
}

struct conditions conditions_observe(const struct status_page *status_page, int cpu_threads,
                                     const struct grid_costs *pooled)
{
    struct conditions conditions = {
        .rates = status_page ? status_page->rates : rates_nominal(GOOD_FLOPS, GOOD_FLOPS),
        .cpu_threads = cpu_threads,
        .copy_threads = copy_threads_count(status_page),
        /* A grid's ranks sleep while their leader waits, and so leave the server a core. */
        .packed_ranks = pooled ? 0 : cores_packed_ranks(&gpus_known()->machine),
        .pooled = pooled};
    if (status_page) {
        conditions.backlog_ns = status_page->backlog_ns;
        conditions.active = status_page->active;
    }
    return conditions;
}

struct conditions conditions_nominal(const struct gpu *gpu, int cpu_threads, int ranks,
                                     const struct grid_costs *pooled)
{
    return (struct conditions){.rates = gpu ? rates_nominal(gpu->single_flops, gpu->double_flops)
                                            : rates_nominal(BEST_FLOPS, BEST_FLOPS),
                               .backlog_ns = FOREVER,
                               .active = divide_up(ranks, pooled ? pooled->ranks : 1) - 1,
                               .cpu_threads = cpu_threads,
                               .copy_threads = cpu_threads,
                               .pooled = pooled};
}

/* Returns the fraction of the vectors that the call asks for. With RANGE = 'V' that is unknown, and
 * the guess must not depend on JOBZ: a program may count the eigenvalues with one call and compute
 * the vectors with the next, and both must run on the same side. */
static double vectors_wanted(const struct call *call)
{
    if (call->range == 'V')
        return 0.5;
    if (call->job == 'N' && (!call->job_right || call->job_right == 'N'))
        return 0;
    return call->range == 'I' ? (double)call->n / (double)call->m : 1;
}

static double cpu_time_ns(const struct call *call, int threads, double bytes)
{
    double flops = call_flops(call);
    bool is_spectral = call_operation(call)->fixed_route;
    if (is_spectral)
        flops *= VALUES_SHARE + (1 - VALUES_SHARE) * vectors_wanted(call);
    double useful_threads = is_spectral ? (double)call_columns(call) / SPECTRAL_COLUMNS_PER_THREAD
                                        : flops / FLOPS_PER_THREAD;
    double working_threads = greater(lesser(threads, useful_threads), 1);
    /* Each further thread adds 0.75 of a core's rate in BLAS, and 0.3 in LAPACK. */
    double flops_per_ns = CORE_FLOPS * (is_spectral ? SPECTRAL_EFFICIENCY : 1) *
                          (1 + (working_threads - 1) * (call_is_whole(call) ? 0.3 : 0.75));
    return flops / (flops_per_ns * (type_is_single(call->type) ? 2 : 1)) +
           bytes / lesser(2 * CORE_COPY_BYTES * working_threads, 2 * NODE_COPY_BYTES);
}

/* Replaces model_ns and copy_ns by a pooled call's. Each rank counts as one core, whatever its CPU
 * library's threads, since ranks that are not bound each report all the node's cores. */
static void pooled_times_set(struct estimate *e, const struct call *call,
                             const struct grid_costs *grid, double bytes)
{
    double gather_bytes_per_ns = lesser(GRID_CORE_COPY_BYTES * grid->ranks, NODE_COPY_BYTES);
    double flops_per_ns = GRID_CORE_FLOPS * (type_is_single(call->type) ? 2 : 1) * grid->efficiency;
    e->model_ns[SIDE_CPU] = call_flops(call) / (flops_per_ns * grid->ranks) +
                            bytes / (2 * gather_bytes_per_ns) +
                            (grid->ranks > 1 ? (double)call->k * grid->column_ns : 0);
    e->copy_ns = bytes / (grid->spread ? MESSAGE_BYTES : gather_bytes_per_ns);
    e->model_ns[SIDE_GPU] = POOL_OVERHEAD_NS + e->copy_ns + e->link_ns + e->kernel_ns + e->wait_ns;
}

struct estimate estimate_make(const struct call *call, const struct conditions *conditions)
{
    const struct rates *rates = &conditions->rates;
    double in_bytes = call_bytes(call, false);
    double out_bytes = call_bytes(call, true);
    struct estimate e = {.cpu_threads = conditions->cpu_threads,
                         .copy_threads =
                             (int)min64(conditions->copy_threads,
                                        cores_useful((int64_t)lesser(in_bytes + out_bytes, GIB))),
                         .packed_ranks = conditions->packed_ranks,
                         .is_whole = call_is_whole(call),
                         .link_ns = cost_link_ns(rates, in_bytes, out_bytes),
                         .kernel_ns = cost_kernel_ns(rates, call),
                         .displaced_ns = conditions->packed_ranks ? DISPLACEMENT_NS : 0};
    e.copy_ns = (in_bytes + out_bytes) * (e.is_whole ? 2 : 1) /
                lesser(CORE_COPY_BYTES * e.copy_threads, NODE_COPY_BYTES);

    /* A tiled call is a pipeline: it takes its longest stage, and a quarter of the other two for
     * filling and draining. */
    double sum_ns = e.copy_ns + e.link_ns + e.kernel_ns;
    double longest_ns = greater(e.copy_ns, greater(e.link_ns, e.kernel_ns));
    bool tiled = !e.is_whole && in_bytes + out_bytes > PLAN_EXPRESS_BYTES;
    double alone_ns = rates->latency_ns * (e.is_whole ? 10 : 1) +
                      (tiled ? longest_ns + (sum_ns - longest_ns) / 4 : sum_ns);
    /* The server schedules fairly, the least served call first. So each other active call delays
     * this one by at most shared_ns, this call's own use of the GPU. */
    double shared_ns = greater(e.link_ns, cost_shared_kernel_ns(rates, call));
    e.wait_ns = lesser((double)conditions->backlog_ns, (double)conditions->active * shared_ns);
    e.model_ns[SIDE_GPU] = alone_ns + e.wait_ns;
    e.model_ns[SIDE_CPU] = cpu_time_ns(call, e.cpu_threads, in_bytes + out_bytes);
    if (conditions->pooled)
        pooled_times_set(&e, call, conditions->pooled, in_bytes + out_bytes);
    memcpy(e.total_ns, e.model_ns, sizeof e.total_ns);
    return e;
}
