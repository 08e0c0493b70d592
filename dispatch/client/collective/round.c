/* A pooled call is a plain call on gathered matrices. One round has six phases, each of which ends
 * in an all-reduce that is also a barrier:
 *
 *   vote      any rank may decline the call
 *   offer     the leader decides, and broadcasts the pool's name
 *   attach    the ranks map the pool, and check their workspaces
 *   gather    the ranks copy their blocks into the pool
 *   compute   the leader offloads the call, and broadcasts the result
 *   commit    the ranks copy their blocks out of the pool
 *
 * After each all-reduce all ranks have the same reason, so they go on together or give up together.
 * None of the caller's arrays is written before the commit. Until then the library can take the
 * call, and so can a further round, with a new pool, if the server has failed. */
#include "client/collective/round.h"

#include <stdlib.h>

#include "base/clock.h"
#include "client/collective/core_pin.h"
#include "client/collective/transfer.h"
#include "client/collective/vote.h"
#include "client/host/state.h"
#include "client/offload/screen.h"
#include "client/plan/plan.h"

/* A cap on each operand's bytes, so that their sum cannot overflow. No machine has this much. */
#define LARGEST_OPERAND_BYTES 0x1p48

_Static_assert(sizeof(struct pool_offer) <= GRID_ALLREDUCE_WORDS * sizeof(int32_t) &&
                   (int)OPERAND_COUNT <= GRID_ALLREDUCE_WORDS,
               "too much for one all-reduce");

/* One rank's state during one round. */
struct round {
    struct collective *collective;
    struct leader *leader; /* used only on the leader's rank */
    struct pool_offer offer;
    struct pool_header *pool; /* NULL on another node than the leader's */
    char *buffer;             /* for messages between nodes, else NULL: see transfer.h */
    int64_t start_ns;         /* when the vote ended, and so all ranks had arrived */
    bool again;               /* this round has failed, and another is to follow */
    /* The pool stays mapped for the next call. Never after a failure: the device may still write to
     * the pool, and the library may need the memory. */
    bool keeps_pool;
};

/* Lays the operands out in the pool with the pitches that the device will use, and returns the
 * pool's bytes. With a NULL pool it only measures. */
static int64_t operands_arrange(struct call *call, bool shares_input, struct pool_header *pool)
{
    int64_t offset = POOL_HEADER_BYTES;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        int64_t pitch = plan_pitch(max64(shape.rows, 1) * shape.element_bytes);
        if (operand == OPERAND_B && shares_input) {
            call->matrix[OPERAND_B] = call->matrix[OPERAND_A];
            continue;
        }
        if (pool)
            call->matrix[operand] =
                (struct matrix){(char *)pool + offset, pitch / shape.element_bytes};
        offset +=
            round_up((int64_t)lesser((double)pitch * (double)shape.cols, LARGEST_OPERAND_BYTES),
                     POOL_HEADER_BYTES);
    }
    return offset;
}

/* Returns the ranks' reason of highest precedence, and REASON_NONE only if no rank has one. */
static enum reason reason_allreduce(const struct round *round, enum reason own)
{
    int32_t code = reason_encode(own);
    grid_allreduce_max(&round->collective->grid, &code, sizeof code);
    return reason_decode(code);
}

/* Maps the pool, allocates the message buffer and checks this rank's workspaces. Returns a reason
 * if any rank has failed. Ranks on the leader's node map the pool even if their blocks go by
 * messages, because pool_wait sleeps on its header. */
static enum reason round_attach(struct round *round, bool is_multi_node)
{
    const struct grid *grid = &round->collective->grid;
    if (!round->pool && round->offer.node == grid_node_id())
        round->pool = pool_attach(&round->offer.pool);
    round->buffer = is_multi_node ? calloc(1, TRANSFER_MESSAGE_BYTES) : NULL;
    const struct front_end *front_end = round->collective->front_end;
    bool is_accepted = !front_end->accepts || front_end->accepts(round->collective);
    /* The ranks share the page faults of a new pool, which are slow on one core. If the grid spans
     * several nodes, the leader takes them all. */
    int32_t part = grid_index(grid, grid->own);
    int32_t parts = is_multi_node ? 1 : grid_ranks(grid);
    if (round->pool && round->offer.is_new && part < parts)
        pool_populate(round->pool, &round->offer.pool, part, parts);
    bool ready = is_multi_node ? round->buffer != NULL : round->pool != NULL;
    return reason_allreduce(round, !is_accepted ? REASON_INVALID
                                   : ready      ? REASON_NONE
                                                : REASON_POOL);
}

/* Copies the inputs into the pool. The all-reduce is the barrier after that copy, and also gives
 * each operand's largest exponent, for the screen against NaN and extreme scales. */
static enum reason round_gather(const struct round *round)
{
    const struct collective *collective = round->collective;
    uint32_t exponents[OPERAND_COUNT];
    transfer_gather(collective, round->buffer, exponents);
    grid_allreduce_max(&collective->grid, exponents, sizeof exponents);
    return !call_is_whole(&collective->call) || screen_passes(&collective->call, exponents)
               ? REASON_NONE
               : REASON_NOT_FINITE;
}

/* The leader offloads the call while the ranks on its node sleep, and then broadcasts the
 * result. */
static enum reason round_compute(struct round *round)
{
    struct collective *collective = round->collective;
    struct {
        int32_t reason, count, again;
    } result = {0};
    struct core_pin pin = core_pin_prepare();
    if (grid_is_leader(&collective->grid)) {
        pool_set_stage(round->pool, POOL_WORKING);
        result.reason = (int32_t)leader_offload(round->leader, collective, &round->again);
        result.again = round->again;
        result.count = (int32_t)collective->call.count;
        core_pin_apply(&pin);
        pool_set_stage(round->pool, POOL_DONE);
    } else if (round->pool) {
        core_pin_apply(&pin);
        pool_wait(round->pool);
    }
    grid_allreduce_max(&collective->grid, &result, sizeof result);
    core_pin_undo(&pin);
    round->again = result.again;
    collective->call.count = result.reason ? collective->call.count : result.count;
    return (enum reason)result.reason;
}

static void round_commit(struct round *round)
{
    transfer_scatter(round->collective, round->buffer);
    round->collective->front_end->finish(round->collective);
    bool lacks_room =
        round->pool && !pool_may_be_kept(&round->offer.pool, grid_ranks(&round->collective->grid));
    /* The pool is kept only if every rank has room. This all-reduce is also the barrier that stops
     * the leader from refilling the pool while a slow rank still reads it. */
    round->keeps_pool = !reason_allreduce(round, lacks_room ? REASON_POOL : REASON_NONE);
}

static enum reason round_run_phases(struct round *round, enum reason local_reason)
{
    struct collective *collective = round->collective;
    struct call *call = &collective->call;
    struct vote vote =
        vote_allreduce(collective, local_reason,
                       operands_arrange(call, collective_shares_input(collective), NULL));
    if (vote.reason)
        return vote.reason;
    round->start_ns = clock_now_ns();
    if (grid_is_leader(&collective->grid))
        round->pool =
            leader_offer_pool(round->leader, collective, vote.is_multi_node,
                              operands_arrange(call, vote.shares_input, NULL), &round->offer);
    grid_allreduce_max(&collective->grid, &round->offer, sizeof round->offer);
    enum reason reason = (enum reason)round->offer.reason;
    reason = reason ? reason : round_attach(round, vote.is_multi_node);
    if (reason)
        return reason;
    operands_arrange(call, vote.shares_input, round->pool);
    if (vote.shares_input)
        collective->inputs[OPERAND_B] = (struct distributed){0};
    if (vote.is_multi_node)
        grid_open_private(&collective->grid);
    reason = round_gather(round);
    reason = reason ? reason : round_compute(round);
    if (!reason)
        round_commit(round);
    if (vote.is_multi_node)
        grid_close_private(&collective->grid);
    return reason;
}

/* One round, with its clean-up. Only one thread of a process may use pools at a time. A second
 * thread still votes, with REASON_BUSY, since the other ranks of its grid wait for it. */
static enum reason round_run(struct round *round)
{
    static atomic_flag pool_is_busy = ATOMIC_FLAG_INIT;
    struct host_state saved = host_state_save();
    bool pool_was_busy = atomic_flag_test_and_set(&pool_is_busy);
    enum reason reason = round_run_phases(round, pool_was_busy              ? REASON_BUSY
                                                 : host_rounds_to_nearest() ? REASON_NONE
                                                                            : REASON_ROUNDING);
    if (round->pool && !round->keeps_pool)
        pool_release(round->pool);
    if (!pool_was_busy)
        atomic_flag_clear(&pool_is_busy);
    free(round->buffer);
    if (reason && !round->again && grid_is_leader(&round->collective->grid))
        leader_decline(round->leader, round->collective, reason);
    host_state_restore(saved);
    return reason;
}

enum reason round_repeat(struct collective *collective, struct leader *leader)
{
    const struct collective as_given = *collective;
    struct round round = {collective, leader};
    enum reason reason = round_run(&round);
    while (round.again) {
        *collective = as_given;
        round = (struct round){collective, leader};
        /* If no new server could be started, report why the previous one was lost, which says
         * more. */
        enum reason latest = round_run(&round);
        reason = latest == REASON_NO_SERVER ? reason : latest;
    }
    /* Do not learn from a call that waited for a server, or that made a pool which later calls
     * reuse. Later calls will not pay those costs. */
    if (!reason && !(round.offer.is_new && round.keeps_pool) && !leader->decision.has_waited)
        decision_learn(&leader->decision, SIDE_GPU, clock_now_ns() - round.start_ns);
    return reason;
}
