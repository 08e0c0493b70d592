/* A collective call is a plain call on a gathered matrix:
 *
 *   vote, offer, copy in, meet, wait for the leader, verdict, copy out, meet
 *
 * After each meeting all ranks know the same, so they go on together or give up together. Nothing
 * of the caller's is written before the copy out, and until then ScaLAPACK can take the call.
 * So can a further round, with a new pool, if the server has failed. */
#include <stdlib.h>

#include "base/clock.h"
#include "client/collective/home_core.h"
#include "client/collective/leader.h"
#include "client/collective/transfer.h"
#include "client/collective/vote.h"
#include "client/collective/workspace.h"
#include "client/host/state.h"
#include "client/offload/screen.h"
#include "client/plan/plan.h"
#include "client/report/tally.h"
#include "client/route/caller.h"

/* No machine has this much, and sums of such sizes do not overflow. */
#define LARGEST_OPERAND_BYTES 0x1p48

enum { WIDE_PANEL = 1024 };

/* One rank's part in a call that is put to the vote. */
struct round {
    struct collective *collective;
    struct leader *leader; /* of use only on that rank */
    struct offer offer;
    struct pool_header *pool; /* NULL on another node than the leader's */
    char *piece;              /* see transfer.h */
    struct workspace_query query;
    int64_t start_ns; /* when all ranks were there */
    bool again;       /* it has failed, and another is to follow */
    /* For the next call. Never after a failure: the device may still write there, and ScaLAPACK may
     * need the room. */
    bool keeps_pool;
};

/* The ScaLAPACK routine that this thread is in, having been declined. */
static _Thread_local struct declined {
    bool is_running;
    bool is_final; /* all its ranks were told so, and none votes on its inner calls */
    int32_t panel_width;
} declined;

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
    bool suffices = workspace_query(round->collective, &round->query);
    /* The ranks share the first touch, which is slow on one core. On several nodes the leader does
     * it all. */
    int32_t part = grid->own.row * grid->cols + grid->own.col;
    int32_t parts = spread ? 1 : grid_ranks(grid);
    if (round->pool && round->offer.is_new && part < parts)
        pool_populate(round->pool, &round->offer.pool, part, parts);
    bool ready = spread ? round->piece != NULL : round->pool != NULL;
    return objections_hear(round, !suffices ? REASON_INVALID : ready ? REASON_NONE : REASON_POOL);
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
    workspace_answer(round->collective, &round->query);
    arguments_answer(round->collective);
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
                                 operands_arrange(call, arguments_share_input(collective), NULL));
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

/* PBLAS counts a panel's bytes in an int. Ranks that disagreed on the width would hang, so it
 * depends only on the global arguments and on a reason that all were told. */
static int32_t panel_width(const struct call *call, enum reason reason)
{
    int64_t longest = max64(max64(call->m, call->n), call->k);
    if (reason != REASON_NODES || call_is_whole(call))
        return 0;
    return (int32_t)min64(WIDE_PANEL, INT32_MAX / (longest * type_bytes(call->type)));
}

/* The parts of such a call would fare no better on the GPU than the whole. */
static bool reason_is_final(const struct call *call, enum reason reason)
{
    return reason == REASON_SLOWER || reason == REASON_SINGULAR || reason == REASON_NOT_FINITE ||
           (call_is_whole(call) && reason_suspects_input(reason));
}

static void scalapack_call(const struct collective *collective, enum reason reason)
{
    struct declined outer = declined;
    declined = (struct declined){true, reason_is_final(&collective->call, reason),
                                 panel_width(&collective->call, reason)};
    bool was_in_eigenproblem = caller.is_in_eigenproblem;
    caller.is_in_eigenproblem |= call_operation(&collective->call)->fixed_route;
    arguments_forward(collective, collective->given);
    caller.is_in_eigenproblem = was_in_eigenproblem;
    declined = outer;
}

static enum reason vote_and_call(struct collective *collective)
{
    const struct collective as_given = *collective;
    struct leader leader = {0};
    struct round round = {collective, &leader};
    enum reason reason = round_run(&round);
    while (round.again) {
        *collective = as_given;
        round = (struct round){collective, &leader};
        /* That no successor could be started says less than why one was needed. */
        enum reason latest = round_run(&round);
        reason = latest == REASON_NO_SERVER ? reason : latest;
    }
    int64_t ended_ns = clock_now_ns();
    /* A new server, or a new pool that is kept, says nothing of what later calls will take. */
    if (!reason && !(round.offer.is_new && round.keeps_pool) && !leader.decision.has_waited)
        decision_learn(&leader.decision, SIDE_GPU, ended_ns - round.start_ns);
    if (reason) {
        scalapack_call(collective, reason);
        decision_learn(&leader.decision, SIDE_CPU, clock_now_ns() - ended_ns);
    }
    return reason;
}

static void call_record(const struct collective *collective, enum reason reason, int32_t ranks,
                        const struct timer *timer)
{
    if (reason != REASON_SMALL && reason != REASON_DISABLED)
        caller.last_route = (int)reason;
    char name[ROUTINE_NAME_BYTES] = "";
    if (timer)
        pooled_name(collective->entry->routine, collective->call.type, name);
    tally_collective(name, &collective->call, reason, ranks, timer);
}

void blasmux_private_pool(const struct pooled_entry *entry, void *const *given)
{
    const struct settings *settings = settings_get();
    struct timer started;
    struct timer *timer = *settings->report ? &started : NULL;
    if (timer)
        timer_start(timer, true);
    struct collective collective;
    enum reason reason =
        arguments_take(&collective, entry, given, settings->scalapack != SCALAPACK_ALWAYS);
    if (declined.is_final) {
        arguments_forward(&collective, given);
        return;
    }
    reason = reason ? reason : vote_is_safe() ? arguments_place(&collective) : REASON_UNCONFIRMED;
    bool votes = !reason;
    if (votes)
        reason = vote_and_call(&collective);
    else
        scalapack_call(&collective, reason);
    /* ScaLAPACK's own thin calls are not the program's. */
    if (votes || !declined.is_running)
        call_record(&collective, reason, timer ? arguments_ranks(&collective) : 1, timer);
}

int32_t blasmux_private_panel_width(void)
{
    return declined.panel_width;
}
