/* The vote is one all-reduce with MPI_MAX. If ranks decline for different reasons, all get the one
 * with the highest precedence in reason_rows. */
#include "client/collective/vote.h"

#include "client/collective/entry.h"
#include "client/job/rank_registry.h"
#include "client/route/caller.h"

/* Tests with MPI_MAX alone whether all ranks have the same value. The maxima of `value` and of
 * INT32_MAX - value add up to INT32_MAX only if they do. */
struct agreement {
    int32_t value, complement;
};

/* One rank's contribution to the all-reduce. */
struct ballot {
    int32_t reason; /* from reason_encode */
    int32_t inputs_differ;
    struct agreement node, arguments;
};

static struct agreement agreement_on(int32_t value)
{
    return (struct agreement){value, INT32_MAX - value};
}

static bool agreement_holds(struct agreement agreement)
{
    return agreement.value == INT32_MAX - agreement.complement;
}

void blasmux_private_register_rank(void)
{
    rank_registry_note_library();
}

bool vote_is_safe(void)
{
    return settings_get()->scalapack_jobs == JOBS_ANY || rank_registry_is_complete();
}

/* Why this rank's settings decline the call, or REASON_NONE. */
static enum reason settings_check(const struct call *call, int64_t pool_bytes)
{
    const struct settings *settings = settings_get();
    enum mode mode = caller_prepare();
    if (mode == MODE_CPU || settings->scalapack == SCALAPACK_OFF ||
        (call_is_whole(call) && !settings->lapack))
        return REASON_DISABLED;
    double edge = (double)settings->pooled_min_size[call->routine][call->type];
    if (edge != AUTO && mode != MODE_GPU && settings->scalapack != SCALAPACK_ALWAYS &&
        call_multiply_adds(call) < edge * edge * edge)
        return REASON_SMALL;
    return settings->pool_memory_bytes != AUTO && pool_bytes > settings->pool_memory_bytes
               ? REASON_POOL
               : REASON_NONE;
}

struct vote vote_allreduce(const struct collective *collective, enum reason local_reason,
                           int64_t pool_bytes)
{
    enum reason reason =
        collective_is_valid_here(collective) ? collective->local_reason : REASON_INVALID;
    reason = reason ? reason : settings_check(&collective->call, pool_bytes);
    struct ballot ballot = {reason_encode(reason ? reason : local_reason),
                            !collective_shares_input(collective), agreement_on(grid_node_id()),
                            agreement_on(collective_hash(collective))};
    grid_allreduce_max(&collective->grid, &ballot, sizeof ballot);
    struct vote vote = {reason_decode(ballot.reason), !agreement_holds(ballot.node),
                        !ballot.inputs_differ};
    if (!agreement_holds(ballot.arguments))
        vote.reason = REASON_INVALID;
    else if (vote.is_multi_node && !collective->may_cross_nodes &&
             (!vote.reason || vote.reason == REASON_POOL))
        vote.reason = REASON_NODES;
    return vote;
}
