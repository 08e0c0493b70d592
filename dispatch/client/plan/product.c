/* Chooses the tiles and the slots of a sum of products: all of level 3 but trmm and trsm. C is cut
 * into tiles and k into slices. A tile on the diagonal of a triangular C is computed whole, by
 * gemm, and only its triangle is committed. */
#include "routines/product.h"
#include "client/plan/product.h"

#include "client/plan/steps.h"
#include "protocol/cost.h"

/* SMALLEST_TILE is an edge, in elements. Spare slots let transfers overlap the kernels. */
enum { SMALLEST_TILE = 8, SPARE_SLOTS = 2, OUTPUT_SLOTS = 8 };
/* Nothing overlaps the download of a lone call's last column of tiles. So tile_n is at most about a
 * sixth of n, unless that is narrower than this. */
enum { NARROW_PANEL = 768 };

/* With smaller tiles than this, the overhead of each step outweighs its time on the link. */
#define TILE_MIN_BYTES (4 * MIB)

/* Whether both factors are cut from the same matrices, so that a tile can serve either side. */
static bool factors_coincide(const struct call *call)
{
    return call_is_rank_update(call) ||
           (call_operation(call)->form != FORM_SYMMETRIC && call_shares_input(call));
}

/* Makes tile edges equal where tiles must line up with a diagonal, or serve as both factors. */
static void tiles_align(struct plan *plan)
{
    const struct call *call = plan->call;
    bool coincide = factors_coincide(call);
    if (coincide && !call_is_rank_update(call) && (call->trans_a == 'N') == (call->trans_b == 'N'))
        plan->tile_m = plan->tile_n = plan->tile_k =
            min64(min64(plan->tile_m, plan->tile_n), plan->tile_k);
    else if (coincide || call_shape(call, OPERAND_C).part)
        plan->tile_m = plan->tile_n = min64(plan->tile_m, plan->tile_n);
    else if (call_operation(call)->form == FORM_SYMMETRIC && call->side == 'L')
        plan->tile_m = plan->tile_k = min64(plan->tile_m, plan->tile_k);
    else if (call_operation(call)->form == FORM_SYMMETRIC)
        plan->tile_n = plan->tile_k = min64(plan->tile_n, plan->tile_k);
}

/* Returns a tile's edge along a dimension of this `length`: `tile`, or more if the other two
 * dimensions are too short for tiles of TILE_MIN_BYTES. Each unit of the edge adds `line_bytes`. */
static int64_t tile_lengthen(int64_t tile, int64_t length, int64_t line_bytes)
{
    int64_t limit = min64(round_up(TILE_MIN_BYTES / line_bytes, 64), STEP_MAX_EDGE);
    return limit > tile ? tile_size(length, limit) : tile;
}

static void tiles_choose(struct plan *plan)
{
    const struct call *call = plan->call;
    int64_t bytes = type_bytes(call->type);
    int64_t m = call->m;
    int64_t n = call->n;
    int64_t k = call->k;
    if (!plan->express) {
        m = tile_size_for_overlap(m);
        n = min64(tile_size_for_overlap(n), tile_size(n, max64(round_up(n / 6, 64), NARROW_PANEL)));
        k = tile_size(k, max64(2 * min64(m, n), 1024));
    }
    plan->tile_k = k = tile_lengthen(k, call->k, (m + n) * bytes);
    plan->tile_m = n == call->n ? tile_lengthen(m, call->m, (n + k) * bytes) : m;
    plan->tile_n = m == call->m ? tile_lengthen(n, call->n, (m + k) * bytes) : n;
}

static int64_t factor_bytes(const struct plan *plan, struct factor factor, int64_t rows,
                            int64_t cols)
{
    bool as_stored = factor.trans == 'N';
    return plan_block_bytes(as_stored ? rows : cols, as_stored ? cols : rows,
                            type_bytes(plan->call->type));
}

static void slots_size(struct plan *plan)
{
    struct term term = product_of(plan->call).terms[0];
    plan->slot_bytes[SLOT_LEFT] = factor_bytes(plan, term.left, plan->tile_m, plan->tile_k);
    plan->slot_bytes[SLOT_RIGHT] = factor_bytes(plan, term.right, plan->tile_k, plan->tile_n);
    plan->slot_bytes[SLOT_OUTPUT] =
        plan_block_bytes(plan->tile_m, plan->tile_n, type_bytes(plan->call->type));
}

/* Arranges the plan with every input tile resident on the device. Returns whether that fits. */
static bool resident_fits(struct plan *plan, int64_t memory_bytes)
{
    const struct call *call = plan->call;
    struct tile_counts counts = tile_counts_of(plan);
    plan->order = ORDER_SQUARES;
    plan->slots[SLOT_LEFT] = counts.rows * counts.slices * product_of(call).count;
    plan->slots[SLOT_RIGHT] = factors_coincide(call) ? 0 : counts.cols * counts.slices;
    if (call_operation(call)->form == FORM_SYMMETRIC)
        plan->slots[call->side == 'L' ? SLOT_LEFT : SLOT_RIGHT] =
            counts.slices * (counts.slices + 1) / 2;
    for (int64_t outputs = OUTPUT_SLOTS; outputs >= SPARE_SLOTS; outputs /= 2) {
        plan->slots[SLOT_OUTPUT] = min64(counts.rows * counts.cols, outputs);
        if (plan_fits(plan, memory_bytes))
            return true;
    }
    return false;
}

/* Returns the bytes that a plan in one of the ORDER_HOLD orders uploads, repeats included. */
static double resent_bytes(const struct plan *plan)
{
    const struct call *call = plan->call;
    struct tile_counts counts = tile_counts_of(plan);
    int64_t left_times = plan->order == ORDER_HOLD_ROWS ? 1 : divide_up(counts.cols, plan->group_n);
    int64_t right_times =
        plan->order == ORDER_HOLD_COLS ? 1 : divide_up(counts.rows, plan->group_m);
    return ((double)call->m * (double)left_times + (double)call->n * (double)right_times) *
           (double)call->k * (double)(product_of(call).count * type_bytes(call->type));
}

static void group_consider(struct plan *best, struct plan plan, int64_t memory_bytes)
{
    struct tile_counts counts = tile_counts_of(&plan);
    int64_t terms = product_of(plan.call).count;
    int64_t panel = terms * (plan.order == ORDER_HOLD_TILES ? 1 : counts.slices);
    plan.slots[SLOT_LEFT] = plan.group_m * panel + SPARE_SLOTS;
    plan.slots[SLOT_RIGHT] = plan.group_n * panel + SPARE_SLOTS;
    plan.slots[SLOT_OUTPUT] =
        (plan.order == ORDER_HOLD_TILES ? plan.group_m * plan.group_n : 1) + SPARE_SLOTS;
    plan.upload_bytes = resent_bytes(&plan);
    if (plan_fits(&plan, memory_bytes) && (!best->call || plan.upload_bytes < best->upload_bytes))
        *best = plan;
}

/* Searches the ORDER_HOLD orders and their group sizes. Sets *best to the arrangement that fits and
 * uploads least, or leaves it alone if none fits. */
static void groups_consider(struct plan *best, struct plan plan, int64_t memory_bytes)
{
    struct tile_counts counts = tile_counts_of(&plan);
    int64_t room = min64(memory_bytes / plan.slot_bytes[SLOT_OUTPUT], PLAN_MAX_SLOTS);
    for (int64_t group = 1; group <= min64(max64(counts.rows, counts.cols), 256); group++) {
        plan.order = ORDER_HOLD_COLS;
        plan.group_m = 1;
        plan.group_n = group;
        group_consider(best, plan, memory_bytes);
        plan.order = ORDER_HOLD_ROWS;
        plan.group_m = group;
        plan.group_n = 1;
        group_consider(best, plan, memory_bytes);
        plan.order = ORDER_HOLD_TILES;
        for (; plan.group_n <= min64(counts.cols, room / group); plan.group_n++)
            group_consider(best, plan, memory_bytes);
    }
}

/* Halves the longest edge of the tiles. Returns false if it would fall below SMALLEST_TILE. */
static bool tiles_shrink(struct plan *plan)
{
    int64_t limit = max64(max64(plan->tile_m, plan->tile_n), plan->tile_k) / 2;
    if (limit < SMALLEST_TILE)
        return false;
    plan->tile_m = tile_size(plan->call->m, min64(plan->tile_m, limit));
    plan->tile_n = tile_size(plan->call->n, min64(plan->tile_n, limit));
    plan->tile_k = tile_size(plan->call->k, min64(plan->tile_k, limit));
    return true;
}

/* Gives all spare memory to the slots of the streamed factor. That factor is traversed back and
 * forth, so the tiles that are still on the device at each reversal are used again. */
static void streamed_slots_grow(struct plan *plan, int64_t memory_bytes)
{
    struct tile_counts counts = tile_counts_of(plan);
    bool by_rows = plan->order == ORDER_HOLD_ROWS;
    if (plan->order == ORDER_HOLD_TILES ||
        (by_rows ? plan->group_m >= counts.rows : plan->group_n >= counts.cols))
        return;
    enum slot_kind kind = by_rows ? SLOT_RIGHT : SLOT_LEFT;
    do
        plan->slots[kind]++;
    while (plan_fits(plan, memory_bytes));
    plan->slots[kind]--;
    plan_fits(plan, memory_bytes);
}

/* The arrangement that takes least memory: one tile of C at a time. Each factor has two slots, so
 * that fetching one factor's tile never evicts the other's, which may lie in a slot of either kind
 * if the factors are the same matrix. */
static bool least_fits(struct plan *plan, int64_t memory_bytes)
{
    plan->order = ORDER_HOLD_TILES;
    plan->group_m = plan->group_n = plan->slots[SLOT_OUTPUT] = 1;
    plan->slots[SLOT_LEFT] = plan->slots[SLOT_RIGHT] = 2;
    return plan_fits(plan, memory_bytes);
}

static void tiles_settle(struct plan *plan)
{
    tiles_align(plan);
    slots_size(plan);
}

void product_plan_tile(struct plan *plan, int64_t room_bytes, int64_t limit_bytes)
{
    (void)limit_bytes;
    if (plan->express) {
        tiles_choose(plan);
        tiles_settle(plan);
        if (resident_fits(plan, room_bytes))
            return;
    }
    plan->express = false;
    tiles_choose(plan);
    do
        tiles_settle(plan);
    while (!least_fits(plan, room_bytes) && tiles_shrink(plan));
}

void product_plan_arrange(struct plan *plan, int64_t memory_bytes)
{
    if (resident_fits(plan, memory_bytes))
        return;
    struct plan best = {0};
    groups_consider(&best, *plan, memory_bytes);
    if (best.call) {
        *plan = best;
        streamed_slots_grow(plan, memory_bytes);
    } else {
        least_fits(plan, memory_bytes);
        plan->upload_bytes = resent_bytes(plan);
    }
}

/* A pass that adds one leading slice to all of C waits for only that slice's uploads. But nothing
 * is downloaded before the last pass. So the last pass keeps enough slices for its kernels to take
 * as long as the downloads. */
void product_plan_add_leading_slices(struct plan *plan, const struct rates *rates,
                                     int64_t memory_bytes)
{
    const struct call *call = plan->call;
    double kernel_ns = cost_kernel_ns(rates, call);
    if (plan->order != ORDER_SQUARES || kernel_ns < cost_link_ns(rates, plan->upload_bytes, 0))
        return;
    struct tile_counts counts = tile_counts_of(plan);
    struct plan candidate = *plan;
    double download_ns = cost_link_ns(rates, 0, call_bytes(call, true));
    candidate.leading_slices =
        (int64_t)((double)counts.slices * greater(1 - download_ns / kernel_ns, 0));
    candidate.slots[SLOT_OUTPUT] = call_shape(call, OPERAND_C).part
                                       ? counts.rows * (counts.rows + 1) / 2
                                       : counts.rows * counts.cols;
    if (candidate.leading_slices && plan_fits(&candidate, memory_bytes))
        *plan = candidate;
}
