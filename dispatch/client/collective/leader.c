/* The leader's part of a pooled call. The server sees a plain call from one client, and knows
 * nothing of grids. */
#include "client/collective/leader.h"

#include "client/job/fingerprint.h"
#include "client/offload/context_ahead.h"
#include "client/offload/context_wait.h"
#include "client/route/attempt.h"
#include "client/route/caller.h"
#include "client/route/route.h"

/* The call's key in the job's table. Nothing is gathered yet, so only the leader's own blocks are
 * sampled. */
static uint64_t local_fingerprint(const struct collective *collective)
{
    const struct position own = collective->grid.own;
    uint64_t fingerprint = (uint64_t)collective_hash(collective);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const struct distributed *array = &collective->inputs[operand];
        struct shape shape = call_shape(&collective->call, operand);
        /* Pivots are not sampled, since the ranks store them in a layout of their own. */
        if (!shape.is_input || call_operation(&collective->call)->operands[operand].element)
            continue;
        struct block owned = layout_local_block(array, &shape, own);
        for (int i = 0; owned.rows && owned.cols && i < FINGERPRINT_SAMPLES; i++) {
            struct sample local = fingerprint_sample(i, owned.rows, owned.cols);
            local = (struct sample){owned.row + local.row, owned.col + local.col};
            struct sample global = {axis_segment_at(&array->rows, own.row, local.row).index,
                                    axis_segment_at(&array->cols, own.col, local.col).index};
            fingerprint = fingerprint_add(fingerprint, &shape, global,
                                          array->data + (local.row + local.col * array->ld) *
                                                            shape.element_bytes);
        }
    }
    return fingerprint;
}

static enum reason leader_decide(struct leader *leader, const struct collective *collective,
                                 bool is_multi_node)
{
    leader->costs = (struct grid_costs){grid_ranks(&collective->grid), is_multi_node,
                                        collective->speed.efficiency, collective->speed.column_ns};
    leader->decision = (struct decision){
        &collective->call,
        settings_get()->scalapack == SCALAPACK_ALWAYS ? MODE_GPU : caller_prepare(),
        cpu_provider(ABI_LP64), &leader->costs, local_fingerprint(collective)};
    return decision_make(&leader->decision);
}

/* Returns a reason to decline that can be found without waiting for a server. If there is no
 * connection yet, it starts one, so that the server comes up while the ranks gather. */
static enum reason server_precheck(const struct decision *decision, int64_t bytes)
{
    struct client_context *context = context_try_acquire();
    if (!context) {
        enum reason obstacle = contexts_obstacle();
        if (!obstacle)
            context_open_ahead(AUTO);
        return decision_is_bound(decision) ? REASON_NONE : obstacle;
    }
    bool fits = !call_is_whole(decision->call) ||
                bytes <= context->connection.status_page->memory_limit_bytes;
    context_return(context, CONTEXT_HEALTHY);
    return fits ? REASON_NONE : REASON_TOO_LARGE;
}

struct pool_header *leader_offer_pool(struct leader *leader, const struct collective *collective,
                                      bool is_multi_node, int64_t bytes, struct pool_offer *offer)
{
    int64_t growth_bytes = pool_growth_bytes(bytes);
    enum reason reason =
        leader->decision.call ? REASON_NONE : leader_decide(leader, collective, is_multi_node);
    int64_t limit_bytes =
        growth_bytes && !reason ? pool_limit_bytes(grid_ranks(&collective->grid)) : bytes;
    if (!reason)
        reason = bytes > limit_bytes ? REASON_POOL : server_precheck(&leader->decision, bytes);
    struct pool_header *pool = reason ? NULL : pool_provide(bytes, limit_bytes, &offer->pool);
    if (pool)
        pool_set_stage(pool, POOL_GATHERING);
    offer->reason = (int32_t)(reason || pool ? reason : REASON_POOL);
    offer->node = grid_node_id();
    offer->is_new = growth_bytes > 0;
    return pool;
}

/* Converts the pivots in the pool. ScaLAPACK's count from the top of the global array, and LAPACK's
 * from the top of the operand. `to_pool` converts input pivots to LAPACK's form; otherwise output
 * pivots get ScaLAPACK's. Returns false if a pivot is not a row of the operand. */
static bool pivots_shift(const struct collective *collective, bool to_pool)
{
    const struct call *call = &collective->call;
    int64_t start = collective->inputs[OPERAND_A].rows.start;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        if (call_operation(call)->operands[operand].element != ELEMENT_PIVOT ||
            !(to_pool ? shape.is_input : shape.is_output))
            continue;
        int32_t *pivots = (int32_t *)call->matrix[operand].data;
        for (int64_t i = 0; i < shape.rows; i++) {
            int64_t row = to_pool ? pivots[i] - start : pivots[i];
            if (row < 1 || row > call->m)
                return false;
            pivots[i] = (int32_t)(to_pool ? row : row + start);
        }
    }
    return true;
}

enum reason leader_offload(struct leader *leader, struct collective *collective, bool *again)
{
    if (!pivots_shift(collective, true))
        return REASON_INVALID;
    struct outcome outcome = attempt_pooled(&leader->decision, again);
    if (outcome.reason)
        return outcome.reason;
    collective->call.count = outcome.count;
    return pivots_shift(collective, false) ? REASON_NONE : REASON_SOLVER_ERROR;
}

void leader_decline(struct leader *leader, const struct collective *collective, enum reason reason)
{
    /* The vote may have declined the call before leader_decide ran. */
    if (!leader->decision.call)
        leader->decision = (struct decision){&collective->call, .pooled = &leader->costs};
    if (!reason_rows[reason].is_inherent)
        decision_leave_gpu(&leader->decision, reason);
    char name[ROUTINE_NAME_BYTES];
    collective->front_end->name(collective, name);
    route_log_fallback(&leader->decision, reason, name);
}
