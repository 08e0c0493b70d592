/* A process takes further GPUs only while no other process uses them or has claimed them. */
#include "client/route/lanes.h"

#include "client/offload/context_ahead.h"
#include "routines/parts.h"

/* Outside auto mode, calls of this size and above are split. */
#define SPLIT_SIZE 4096.0
/* In auto mode, a call's transfers or kernels must take this long. A shorter call cannot repay a
 * further server, whose CUDA context holds device memory. */
#define WORTH_SPLITTING_NS 1e7

/* Returns the call's time on `count` GPUs. Transfers and kernels are divided among the lanes, and
 * the host's copies are not. Every lane needs the whole of one operand, so the bytes that are
 * copied and transferred grow by the factor `growth`. */
static double lanes_time_ns(const struct call *call, const struct estimate *estimate, int count)
{
    bool needs_a = call_splits_into_columns(call) || call->side;
    struct shape replicated = call_shape(call, needs_a ? OPERAND_A : OPERAND_B);
    double bytes =
        (double)replicated.rows * (double)replicated.cols * (double)replicated.element_bytes;
    double growth = 1 + (count - 1) * bytes / (replicated.part ? 2 : 1) / call_total_bytes(call);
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

/* Returns a mask of the other GPUs that may be lanes. It leaves out other models, which would give
 * other bits, and exclusive GPUs, where a server would lock out the node's other programs. */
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

/* split.c keeps a lane that has held a call up out of split calls for a while. */
static bool context_is_backing_off(const struct client_context *context)
{
    return clock_now_ns() < context->backoff_until_ns;
}

/* Returns whether a context on this GPU is free or being opened. With `may_open` it starts to open
 * one, if the process has none there and no channel has claimed the GPU. */
static bool context_is_pending(int gpu, bool may_open)
{
    if (contexts_count(ENTRY_OPENING_AHEAD, gpu) || contexts_count(ENTRY_FREE, gpu))
        return true;
    return may_open && !contexts_count(ENTRY_TAKEN, gpu) && gpu_is_unclaimed(gpu) &&
           context_open_ahead(gpu) == REASON_STARTING;
}

/* Appends free contexts on the GPUs of the mask `gpus` to `lanes`, until *count and the pending
 * contexts make `wanted`. Returns a mask of the GPUs whose contexts are pending. */
static uint64_t lanes_add(struct client_context **lanes, int *count, int wanted, uint64_t gpus,
                          bool may_open)
{
    uint64_t pending = 0;
    for (; gpus && *count + __builtin_popcountll(pending) < wanted; gpus &= gpus - 1) {
        int gpu = __builtin_ctzll(gpus);
        struct client_context *context = contexts_take(gpu);
        if (!context)
            pending |= (uint64_t)context_is_pending(gpu, may_open) << gpu;
        else if (context_is_shared(context) || context_is_backing_off(context))
            context_return(context, CONTEXT_HEALTHY);
        else
            lanes[(*count)++] = context;
    }
    return pending;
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
    int count = !context_is_backing_off(first);
    uint64_t pending = lanes_add(lanes, &count, wanted, gpus_spare(first), true);
    while (decision->method == METHOD_FORCED && pending) {
        clock_nap(MILLISECOND);
        pending = lanes_add(lanes, &count, wanted, pending, false);
    }
    if (lanes[0] != first)
        context_return(first, CONTEXT_HEALTHY);
    return count ? count : 1;
}
