/* A collective call is a plain call on a gathered matrix:
 *
 *   vote, offer, copy in, meet, wait for the leader, verdict, copy out, meet
 *
 * After each meeting all ranks know the same, so they go on together or give up together. Nothing
 * of the caller's is written before the copy out, and until then the library can take the call.
 * So can a further round, with a new pool, if the server has failed. */
#include "client/collective/round.h"

#include <stdlib.h>

#include "base/clock.h"
#include "client/collective/home_core.h"
#include "client/collective/transfer.h"
#include "client/collective/vote.h"
#include "client/host/state.h"
#include "client/offload/screen.h"
#include "client/plan/plan.h"

/* No machine has this much, and sums of such sizes do not overflow. */
#define LARGEST_OPERAND_BYTES 0x1p48

_Static_assert(sizeof(struct offer) <= GRID_MEETING_WORDS * sizeof(int32_t) &&
                   (int)OPERAND_COUNT <= GRID_MEETING_WORDS,
               "too much for one meeting");

/* One rank's part in a call that is put to the vote. */
struct round {
    struct collective *collective;
    struct leader *leader; /* of use only on that rank */
    struct offer offer;
    struct pool_header *pool; /* NULL on another node than the leader's */
    char *piece;              /* see transfer.h */
    int64_t start_ns;         /* when all ranks were there */
    bool again;               /* it has failed, and another is to follow */
    /* For the next call. Never after a failure: the device may still write there, and the library
     * may need the room. */
    bool keeps_pool;
};

/* Lays the operands out as the device will have them, and returns the size of that. Their addresses
 * are set only if there is a pool. */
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

static enum reason objections_hear(const struct round *round, enum reason own)
{
    int32_t reason = (int32_t)own;
    grid_meet(&round->collective->grid, &reason, sizeof reason);
    return (enum reason)reason;
}

/* Ranks on the leader's node attach in any case, so that they can sleep. */
static enum reason round_join(struct round *round, bool spread)
{
    const struct grid *grid = &round->collective->grid;
    if (!round->pool && round->offer.node == grid_node())
        round->pool = pool_attach(&round->offer.pool);
    round->piece = spread ? calloc(1, TRANSFER_PIECE_BYTES) : NULL;
    const struct front_end *front_end = round->collective->front_end;
    bool is_accepted = !front_end->accepts || front_end->accepts(round->collective);
    /* The ranks share the first touch, which is slow on one core. On several nodes the leader does
     * it all. */
    int32_t part = grid_index(grid, grid->own);
    int32_t parts = spread ? 1 : grid_ranks(grid);
    if (round->pool && round->offer.is_new && part < parts)
        pool_populate(round->pool, &round->offer.pool, part, parts);
    bool ready = spread ? round->piece != NULL : round->pool != NULL;
    return objections_hear(round, !is_accepted ? REASON_INVALID
                                  : ready      ? REASON_NONE
                                               : REASON_POOL);
}

static enum reason round_gather(const struct round *round)
{
    const struct collective *collective = round->collective;
    uint32_t exponents[OPERAND_COUNT];
    transfer_gather(collective, round->piece, exponents);
    grid_meet(&collective->grid, exponents, sizeof exponents);
    return !call_is_whole(&collective->call) || screen_passes(&collective->call, exponents)
               ? REASON_NONE
               : REASON_NOT_FINITE;
}

static enum reason round_compute(struct round *round)
{
    struct collective *collective = round->collective;
    struct {
        int32_t reason, count, again;
    } verdict = {0};
    struct home_core home = home_core_note();
    if (grid_leads(&collective->grid)) {
        pool_announce(round->pool, POOL_WORKING);
        verdict.reason = (int32_t)leader_offload(round->leader, collective, &round->again);
        verdict.again = round->again;
        verdict.count = (int32_t)collective->call.count;
        home_core_enter(&home);
        pool_announce(round->pool, POOL_DONE);
    } else if (round->pool) {
        home_core_enter(&home);
        pool_await(round->pool);
    }
    grid_meet(&collective->grid, &verdict, sizeof verdict);
    home_core_leave(&home);
    round->again = verdict.again;
    collective->call.count = verdict.reason ? collective->call.count : verdict.count;
    return (enum reason)verdict.reason;
}

static void round_commit(struct round *round)
{
    transfer_scatter(round->collective, round->piece);
    round->collective->front_end->answer(round->collective);
    bool is_in_the_way =
        round->pool && !pool_may_stay(&round->offer.pool, grid_ranks(&round->collective->grid));
    /* The pool is kept only if no rank objects. This meeting also stops the leader from filling the
     * pool again while a slow rank still reads it. */
    round->keeps_pool = !objections_hear(round, is_in_the_way ? REASON_POOL : REASON_NONE);
}

static enum reason round_play(struct round *round, enum reason objection)
{
    struct collective *collective = round->collective;
    struct call *call = &collective->call;
    struct vote vote = vote_hold(collective, objection,
                                 operands_arrange(call, collective_shares_input(collective), NULL));
    if (vote.reason)
        return vote.reason;
    round->start_ns = clock_now_ns();
    if (grid_leads(&collective->grid))
        round->pool = leader_offer(round->leader, collective, vote.spread,
                                   operands_arrange(call, vote.shares_input, NULL), &round->offer);
    grid_meet(&collective->grid, &round->offer, sizeof round->offer);
    enum reason reason = (enum reason)round->offer.reason;
    reason = reason ? reason : round_join(round, vote.spread);
    if (reason)
        return reason;
    operands_arrange(call, vote.shares_input, round->pool);
    if (vote.shares_input)
        collective->inputs[OPERAND_B] = (struct distributed){0};
    if (vote.spread)
        grid_open_private(&collective->grid);
    reason = round_gather(round);
    reason = reason ? reason : round_compute(round);
    if (!reason)
        round_commit(round);
    if (vote.spread)
        grid_close_private(&collective->grid);
    return reason;
}

static enum reason round_run(struct round *round)
{
    static atomic_flag pool_is_held = ATOMIC_FLAG_INIT;
    struct host_state saved = host_state_save();
    bool crowded_out = atomic_flag_test_and_set(&pool_is_held);
    enum reason reason = round_play(round, crowded_out                ? REASON_BUSY
                                           : host_rounds_to_nearest() ? REASON_NONE
                                                                      : REASON_ROUNDING);
    if (round->pool && !round->keeps_pool)
        pool_release(round->pool);
    if (!crowded_out)
        atomic_flag_clear(&pool_is_held);
    free(round->piece);
    if (reason && !round->again && grid_leads(&round->collective->grid))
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
        /* That no successor could be started says less than why one was needed. */
        enum reason latest = round_run(&round);
        reason = latest == REASON_NO_SERVER ? reason : latest;
    }
    /* A new server, or a new pool that is kept, says nothing of what later calls will take. */
    if (!reason && !(round.offer.is_new && round.keeps_pool) && !leader->decision.has_waited)
        decision_learn(&leader->decision, SIDE_GPU, clock_now_ns() - round.start_ns);
    return reason;
}
