/* The server sees a plain call from one client, and knows nothing of grids. */
#include "client/collective/leader.h"

#include "client/offload/crashes.h"
#include "client/offload/offload.h"
#include "client/route/caller.h"
#include "client/route/rules.h"

/* A first call may wait this long while the server loads its kernels. */
#define TOLERATED_WAIT_NS (2 * SECOND)

enum { ATTEMPTS = 3 };

/* Whether the user has asked for the GPU, whatever the estimate says. */
static bool call_is_forced(const struct call *call, enum mode mode)
{
    return mode == MODE_GPU || settings_get()->scalapack == SCALAPACK_ALWAYS ||
           route_size_is_given(call);
}

/* What is known against the GPU without waiting. The server starts while the ranks gather. */
static enum reason server_sound_out(const struct call *call, int64_t bytes)
{
    if (crashes_are_known(call))
        return REASON_SOLVER_ERROR;
    struct client_context *context = NULL;
    enum reason reason = context_request(&context, 0);
    if (reason)
        return reason == REASON_STARTING ? REASON_NONE : reason;
    bool fits =
        !call_is_whole(call) || bytes <= context->connection.status_page->memory_limit_bytes;
    context_return(context, CONTEXT_SOUND);
    return fits ? REASON_NONE : REASON_TOO_LARGE;
}

struct pool_header *leader_offer(const struct collective *collective, bool spread, int64_t bytes,
                                 struct decision *decision, struct offer *offer)
{
    const struct call *call = &collective->call;
    enum mode mode = caller_prepare();
    int64_t growth_bytes = pool_growth_bytes(bytes);
    enum reason reason = call_is_forced(call, mode)
                             ? REASON_NONE
                             : decision_make(decision, collective, mode, spread, growth_bytes);
    int64_t limit_bytes =
        growth_bytes && !reason ? pool_limit_bytes(grid_ranks(&collective->grid)) : bytes;
    if (!reason)
        reason = bytes > limit_bytes ? REASON_POOL : server_sound_out(call, bytes);
    struct pool_header *pool = reason ? NULL : pool_provide(bytes, limit_bytes, &offer->pool);
    if (pool)
        pool_announce(pool, POOL_GATHERING);
    offer->reason = (int32_t)(reason || pool ? reason : REASON_POOL);
    offer->node = grid_node();
    offer->is_new = growth_bytes > 0;
    return pool;
}

/* ScaLAPACK's pivots count from the top of the array, and LAPACK's from the top of the operand.
 * Returns whether they were all rows of the operand. */
static bool pivots_shift(const struct collective *collective, bool inward)
{
    const struct call *call = &collective->call;
    int64_t start = collective->inputs[OPERAND_A].rows.start;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        if (call_operation(call)->operands[operand].element != ELEMENT_PIVOT ||
            !(inward ? shape.is_input : shape.is_output))
            continue;
        int32_t *pivots = (int32_t *)call->matrix[operand].data;
        for (int64_t i = 0; i < shape.rows; i++) {
            int64_t row = inward ? pivots[i] - start : pivots[i];
            if (row < 1 || row > call->m)
                return false;
            pivots[i] = (int32_t)(inward ? row : row + start);
        }
    }
    return true;
}

enum reason leader_offload(struct collective *collective, const struct decision *decision)
{
    struct call *call = &collective->call;
    struct offload_request request = {call, caller_prepare() == MODE_REPEATABLE, FOREVER, FOREVER,
                                      call->matrix};
    int64_t max_wait_ns = settings_get()->max_wait_ns;
    if (decision->history)
        request.queued_ns =
            max64(max_wait_ns == AUTO ? (int64_t)decision->cpu_ns : max_wait_ns, TOLERATED_WAIT_NS);
    if (!pivots_shift(collective, true))
        return REASON_INVALID;
    struct outcome outcome = {0};
    for (int i = 0; i < ATTEMPTS; i++) {
        struct client_context *context = NULL;
        outcome = (struct outcome){context_demand(&context)};
        if (outcome.reason)
            break;
        outcome = offload_run(context, &request, NULL, NULL);
        context_conclude(context, outcome);
        if (!outcome_is_missed(outcome))
            break;
    }
    if (outcome.reason)
        return outcome.reason;
    call->count = outcome.count;
    return pivots_shift(collective, false) ? REASON_NONE : REASON_SOLVER_ERROR;
}
