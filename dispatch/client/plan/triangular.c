/* Plans for trmm and trsm. BLAS's B, which is OPERAND_C here, is cut into independent panels that
 * span the order of A: of columns when A is on the left, of rows when it is on the right. A panel
 * stays on the device and is updated in place, with one tile of A after another. It is downloaded
 * in whole columns or rows, since each overwrites its own input.
 *
 * tile_k is the edge of A's tiles, tile_n the width of a panel, and group_n how many panels are
 * computed together. A's tiles use SLOT_LEFT, whichever side A is on. */
#include "client/plan/triangular.h"

#include "client/plan/steps.h"
#include "routines/product.h"

enum { NARROW_PANEL = 128, STREAMED_TILES = 4, LARGEST_TILE = 2048, OVERLAPPING_PANELS = 4 };

/* Returns the dimension of B that is cut into panels. */
static int64_t free_length(const struct call *call)
{
    return call->side == 'L' ? call->n : call->m;
}

static int64_t panel_count(const struct plan *plan)
{
    return divide_up(free_length(plan->call), plan->tile_n);
}

/* Gives the plan slots for `tiles` tiles of A and `panels` panels. Returns whether they fit. */
static bool slots_fit(struct plan *plan, int64_t tiles, int64_t panels, int64_t memory_bytes)
{
    const struct call *call = plan->call;
    bool left = call->side == 'L';
    int64_t bytes = type_bytes(call->type);
    plan->slot_bytes[SLOT_LEFT] = plan_block_bytes(plan->tile_k, plan->tile_k, bytes);
    plan->slot_bytes[SLOT_OUTPUT] =
        plan_block_bytes(left ? call->k : plan->tile_n, left ? plan->tile_n : call->k, bytes);
    plan->slots[SLOT_LEFT] = tiles;
    plan->slots[SLOT_OUTPUT] = min64(panel_count(plan), panels);
    plan->group_n = 1;
    return plan_fits(plan, memory_bytes);
}

/* The same, with all of A's triangle resident on the device. */
static bool resident_fits(struct plan *plan, int64_t panels, int64_t memory_bytes)
{
    int64_t tiles = divide_up(plan->call->k, plan->tile_k);
    return slots_fit(plan, tiles * (tiles + 1) / 2, panels, memory_bytes);
}

void triangular_plan_tile(struct plan *plan, int64_t room_bytes, int64_t limit_bytes)
{
    const struct call *call = plan->call;
    int64_t bytes = type_bytes(call->type);
    if (call->k * bytes > PLAN_MAX_LINE_BYTES) {
        plan->device_bytes = INT64_MAX;
        return;
    }
    plan->tile_k = tile_size(call->k, LARGEST_TILE);
    plan->tile_n = free_length(call);
    if (plan->express && resident_fits(plan, 1, room_bytes))
        return;
    plan->express = false;
    int64_t edge = LARGEST_TILE;
    while (2 * edge * edge * bytes > room_bytes)
        edge /= 2;
    plan->tile_k = tile_size(call->k, edge);
    /* Narrow panels make slow kernels. So once they are narrow, they shrink further only to fit in
     * `limit_bytes`, not in `room_bytes`. */
    int64_t width = max64(tile_size_for_overlap(free_length(call)),
                          min64(2 * MIB / (call->k * bytes), STEP_MAX_EDGE));
    do
        plan->tile_n = tile_size(free_length(call), width);
    while (!slots_fit(plan, 1, 1, width >= 2 * NARROW_PANEL ? room_bytes : limit_bytes) &&
           (width /= 2));
}

void triangular_plan_arrange(struct plan *plan, int64_t memory_bytes)
{
    for (int64_t panels = OVERLAPPING_PANELS; panels > 1; panels /= 2)
        if (resident_fits(plan, panels, memory_bytes))
            return;
    /* Otherwise A is uploaded once for each group of panels, so the panels get most of the
     * memory. */
    int64_t tiles = slots_fit(plan, STREAMED_TILES, 1, memory_bytes) ? STREAMED_TILES : 1;
    int64_t panels =
        (memory_bytes - tiles * plan->slot_bytes[SLOT_LEFT]) / plan->slot_bytes[SLOT_OUTPUT];
    slots_fit(plan, tiles, min64(panels, PLAN_MAX_SLOTS - tiles), memory_bytes);
    /* Double buffering, unless all panels fit: one group is copied while another is computed. */
    panels = plan->slots[SLOT_OUTPUT];
    plan->group_n = panels == panel_count(plan) ? panels : max64(panels / 2, 1);
    plan->upload_bytes += (double)(divide_up(panel_count(plan), plan->group_n) - 1) *
                          (double)(plan->call->k * plan->call->k * type_bytes(plan->call->type)) /
                          2;
}

/* The rows, or equally the columns, of one of A's diagonal tiles. */
struct index_range {
    int64_t first, length;
};

/* Returns range number `index`. Ranges are numbered in the order of substitution: the result in
 * each depends on the ranges with lower numbers. */
static struct index_range range_at(const struct plan *plan, int64_t index)
{
    const struct call *call = plan->call;
    bool lower = (call->uplo == 'L') == (call->trans_a == 'N');
    if (lower != (call->side == 'L'))
        index = divide_up(call->k, plan->tile_k) - 1 - index;
    int64_t first = index * plan->tile_k;
    return (struct index_range){first, min64(plan->tile_k, call->k - first)};
}

static struct slot_position position_in_panel(const struct call *call, struct slot *panel,
                                              struct index_range range)
{
    return call->side == 'L' ? (struct slot_position){panel, range.first, 0}
                             : (struct slot_position){panel, 0, range.first};
}

/* Emits the trmm or trsm of A's diagonal tile at `own` on that range of the panel. */
static void diagonal_emit(const struct plan *plan, struct sink *sink, struct slot *panel,
                          struct index_range own, struct scalar alpha)
{
    struct call part = *plan->call;
    part.m = part.side == 'L' ? own.length : panel->block.rows;
    part.n = part.side == 'L' ? panel->block.cols : own.length;
    part.k = own.length;
    part.alpha = alpha;
    struct block tile = {own.first, own.first, own.length, own.length};
    struct slot_position positions[OPERAND_COUNT] = {
        [OPERAND_A] = {slot_fetch(plan, sink, SLOT_LEFT, OPERAND_A, tile)},
        [OPERAND_C] = position_in_panel(&part, panel, own)};
    run_emit(sink, &part, positions);
}

/* Emits the gemm panel[own] = scalars[0] * T * panel[other] + scalars[1] * panel[own], where T is
 * the off-diagonal tile of A that couples the two ranges. T is on the right if A is. */
static void coupling_emit(const struct plan *plan, struct sink *sink, struct slot *panel,
                          struct index_range own, struct index_range other,
                          const struct scalar scalars[2])
{
    const struct call *call = plan->call;
    bool right = call->side == 'R';
    struct block tile = right ? (struct block){other.first, own.first, other.length, own.length}
                              : (struct block){own.first, other.first, own.length, other.length};
    struct source sources[2];
    sources[right] = product_source(call, (struct factor){OPERAND_A, call->trans_a}, tile);
    sources[!right] = (struct source){
        OPERAND_C,
        {0, 0, right ? panel->block.rows : other.length, right ? other.length : panel->block.cols},
        'N'};
    struct call part = product_call(call, sources, (struct matrix[2]){{0}});
    part.alpha = scalars[0];
    part.beta = scalars[1];
    struct slot_position positions[OPERAND_COUNT] = {[OPERAND_C] =
                                                         position_in_panel(call, panel, own)};
    positions[right].slot = slot_fetch(plan, sink, SLOT_LEFT, OPERAND_A, sources[right].block);
    positions[!right] = position_in_panel(call, panel, other);
    run_emit(sink, &part, positions);
}

/* Blocked trmm or trsm on `group` panels. Each tile of A is applied to all of them in turn. */
static void panels_emit(const struct plan *plan, struct sink *sink, struct slot *const *panels,
                        int group)
{
    const struct scalar one = {1, 0};
    const struct scalar alpha = plan->call->alpha;
    bool solve = call_operation(plan->call)->inverts;
    int64_t count = divide_up(plan->call->k, plan->tile_k);
    for (int64_t turn = 0; turn < count && !sink->stopped; turn++) {
        /* trsm needs the earlier ranges solved. trmm needs them unchanged, so it runs backwards. */
        int64_t index = solve ? turn : count - 1 - turn;
        struct index_range own = range_at(plan, index);
        for (int i = 0; i < group && !solve; i++)
            diagonal_emit(plan, sink, panels[i], own, alpha);
        for (int64_t other = 0; other < index; other++) {
            struct scalar scalars[2] = {solve ? (struct scalar){-1, 0} : alpha,
                                        solve && other == 0 ? alpha : one};
            for (int i = 0; i < group; i++)
                coupling_emit(plan, sink, panels[i], own, range_at(plan, other), scalars);
        }
        for (int i = 0; i < group && solve; i++)
            diagonal_emit(plan, sink, panels[i], own, index == 0 ? alpha : one);
    }
}

bool triangular_plan_emit(const struct plan *plan, struct sink *sink, int64_t part)
{
    const struct call *call = plan->call;
    struct slot *panels[PLAN_MAX_SLOTS];
    int count = 0;
    int64_t end = min64((part + 1) * plan->group_n * plan->tile_n, free_length(call));
    for (int64_t at = part * plan->group_n * plan->tile_n; at < end; at += plan->tile_n) {
        struct block block = block_lines((struct block){0, 0, call->m, call->n}, call->side == 'R',
                                         at, min64(at + plan->tile_n, end));
        if (!tile_is_wanted(plan, block))
            continue;
        panels[count] = slot_take(plan, sink, SLOT_OUTPUT, OPERAND_C, block);
        slot_upload(plan, sink, panels[count++]);
    }
    panels_emit(plan, sink, panels, count);
    sink->chain_ended = true;
    for (int i = 0; i < count; i++)
        slot_download(plan, sink, panels[i]);
    return end < free_length(call);
}
