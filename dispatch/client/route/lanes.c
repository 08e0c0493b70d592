/* A process takes further GPUs only while no other process shows any use for them. */
#include "client/route/lanes.h"

#include "client/offload/context_ahead.h"
#include "routines/parts.h"

/* A call that is not estimated is split from this size. */
#define SPLIT_SIZE 4096.0
/* A shorter call cannot repay a further server, whose context holds device memory. */
#define WORTH_SPLITTING_NS 1e7

/* The links and the kernels are divided among the lanes. The host's copies are not, and they grow,
 * since every lane needs the whole of one operand. */
static double lanes_time_ns(const struct call *call, const struct estimate *estimate, int count)
{
    bool needs_a = call_splits_into_columns(call) || call->side;
    struct shape whole = call_shape(call, needs_a ? OPERAND_A : OPERAND_B);
    double bytes = (double)whole.rows * (double)whole.cols * (double)whole.element_bytes;
    double growth = 1 + (count - 1) * bytes / (whole.part ? 2 : 1) / call_total_bytes(call);
    return greater(estimate->copy_ns * growth,
                   greater(estimate->link_ns * growth, estimate->kernel_ns) / count);
}

static int lanes_wanted(const struct decision *decision, const struct client_context *first,
                        int most)
{
    const struct call *call = decision->call;
    if (decision->mode != MODE_AUTO)
        return call_multiply_adds(call) >= SPLIT_SIZE * SPLIT_SIZE * SPLIT_SIZE ? most : 1;
    struct estimate estimate = decision_estimate(decision, first->connection.status_page);
    if (greater(estimate.link_ns, estimate.kernel_ns) < WORTH_SPLITTING_NS)
        return 1;
    int best = 1;
    for (int count = 2; count <= most; count++)
        if (lanes_time_ns(call, &estimate, count) <
            ROUTER_MARGIN * lanes_time_ns(call, &estimate, best))
            best = count;
    return best;
}

/* Another model would give other bits, and a server on an exclusive GPU would lock the node's other
 * programs out of it. */
static uint64_t gpus_spare(const struct client_context *first)
{
    enum reason why = REASON_NONE;
    uint64_t spare = gpus_candidates(NULL, UINT64_C(1) << first->connection.gpu, &why);
    for (int index = 0; index < gpus_known()->count; index++) {
        const struct gpu *gpu = &gpus_known()->gpus[index];
        if (!gpus_are_alike(gpu, context_gpu(first)) ||
            (gpu->compute_mode == COMPUTE_EXCLUSIVE &&
             settings_get()->exclusive != EXCLUSIVE_SHARE))
            spare &= ~(UINT64_C(1) << index);
    }
    return spare;
}

static bool context_is_shared(const struct client_context *context)
{
    return context->connection.status_page->processes > 1;
}

static bool context_rests(const struct client_context *context)
{
    return clock_now_ns() < context->rest_until_ns;
}

/* A context is opened only if the process has none on that GPU, and nobody has claimed it. */
static bool context_is_coming(int gpu, bool may_open)
{
    if (contexts_count(ENTRY_OPENING_AHEAD, gpu) || contexts_count(ENTRY_FREE, gpu))
        return true;
    return may_open && !contexts_count(ENTRY_TAKEN, gpu) && gpu_is_unclaimed(gpu) &&
           context_open_ahead(gpu) == REASON_STARTING;
}

/* Adds lanes from the GPUs of a mask. Returns those of its GPUs whose contexts are on their way. */
static uint64_t lanes_add(struct client_context **lanes, int *count, int wanted, uint64_t gpus,
                          bool may_open)
{
    uint64_t coming = 0;
    for (; gpus && *count + __builtin_popcountll(coming) < wanted; gpus &= gpus - 1) {
        int gpu = __builtin_ctzll(gpus);
        struct client_context *context = contexts_take(gpu);
        if (!context)
            coming |= (uint64_t)context_is_coming(gpu, may_open) << gpu;
        else if (context_is_shared(context) || context_rests(context))
            context_return(context, CONTEXT_SOUND);
        else
            lanes[(*count)++] = context;
    }
    return coming;
}

int lanes_gather(struct client_context *lanes[MAX_LANES], const struct decision *decision)
{
    struct client_context *first = lanes[0];
    int most = (int)min64(gpus_known()->count, MAX_LANES);
    if (most < 2 || settings_get()->job.local_ranks > 1 || context_is_shared(first))
        return 1;
    int wanted = lanes_wanted(decision, first, most);
    if (wanted == 1)
        return 1;
    int count = !context_rests(first);
    uint64_t coming = lanes_add(lanes, &count, wanted, gpus_spare(first), true);
    while (decision->method == METHOD_FORCED && coming) {
        clock_nap(MILLISECOND);
        coming = lanes_add(lanes, &count, wanted, coming, false);
    }
    if (lanes[0] != first)
        context_return(first, CONTEXT_SOUND);
    return count ? count : 1;
}
