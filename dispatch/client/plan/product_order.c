/* Emits a product's tiles in its plan's order. A tile's slices are always added first to last, so
 * the order has no effect on the result's bits. */
#include "client/plan/product.h"
#include "routines/product.h"

#include "client/plan/steps.h"

/* Returns the slot for tile (i, j) of C, which is the one that an earlier pass used, if any.
 * Returns NULL if the tile lies in the unstored triangle or is not this lane's. */
static struct slot *tile_open(const struct plan *plan, struct sink *sink, int64_t i, int64_t j)
{
    struct block tile = plan_tile_at(plan->call, plan->tile_m, plan->tile_n, i, j);
    if (!tile.rows || !tile_is_wanted(plan, tile))
        return NULL;
    struct slot *begun = plan->leading_slices ? slot_find(plan, sink, OPERAND_C, tile) : NULL;
    return begun ? begun : slot_take(plan, sink, SLOT_OUTPUT, OPERAND_C, tile);
}

/* Factors that coincide may have no SLOT_RIGHT slots, and then share those of SLOT_LEFT. */
static struct slot *source_fetch(const struct plan *plan, struct sink *sink, enum slot_kind kind,
                                 struct source source)
{
    return slot_fetch(plan, sink, plan->slots[kind] ? kind : SLOT_LEFT,
                      call_shares_input(plan->call) ? OPERAND_A : source.operand, source.block);
}

/* Adds one slice of k to a tile of C, and downloads the tile after the last slice. */
static void slice_emit(const struct plan *plan, struct sink *sink, struct slot *output,
                       int64_t slice)
{
    const struct call *call = plan->call;
    struct product product = product_of(call);
    struct block tile = output->block;
    int64_t first = slice * plan->tile_k;
    int64_t depth = min64(plan->tile_k, call->k - first);
    for (int i = 0; i < product.count; i++) {
        const struct term *term = &product.terms[i];
        struct source sources[2] = {
            product_source(call, term->left, (struct block){tile.row, first, tile.rows, depth}),
            product_source(call, term->right, (struct block){first, tile.col, depth, tile.cols})};
        struct call part = product_call(call, sources, (struct matrix[2]){{0}});
        part.alpha = term->alpha;
        part.beta = (struct scalar){slice > 0 || i > 0, 0};
        bool swapped = part.side == 'R';
        struct slot_position positions[OPERAND_COUNT] = {[OPERAND_C] = {output}};
        positions[swapped].slot = source_fetch(plan, sink, SLOT_LEFT, sources[0]);
        positions[!swapped].slot = source_fetch(plan, sink, SLOT_RIGHT, sources[1]);
        run_emit(sink, &part, positions);
    }
    if (first + depth == call->k)
        slot_download(plan, sink, output);
}

/* Each of the first `leading_slices` passes adds one slice to the tile. The last adds all the
 * others. */
static void tile_emit(const struct plan *plan, struct sink *sink, int64_t i, int64_t j,
                      int64_t pass)
{
    struct slot *output = tile_open(plan, sink, i, j);
    int64_t end = pass < plan->leading_slices ? pass + 1 : tile_counts_of(plan).slices;
    for (int64_t slice = pass; output && slice < end && !sink->stopped; slice++)
        slice_emit(plan, sink, output, slice);
    sink->chain_ended = true;
}

/* ORDER_SQUARES. Each part brings in one more panel, of the left and the right factor alternately,
 * and emits the tiles of C for which both panels are then there. `rows` and `cols` count the panels
 * that are there already. A pass over C takes `turns` parts. */
static bool square_emit(const struct plan *plan, struct sink *sink, int64_t part)
{
    struct tile_counts counts = tile_counts_of(plan);
    int64_t turns = counts.rows + counts.cols;
    int64_t turn = part % turns;
    int64_t rows = min64(max64((turn + 1) / 2, turn - counts.cols), counts.rows);
    int64_t cols = turn - rows;
    if (cols == counts.cols || (rows < counts.rows && rows <= cols)) {
        for (int64_t j = 0; j < cols; j++)
            tile_emit(plan, sink, rows, j, part / turns);
    } else {
        for (int64_t i = 0; i < rows; i++)
            tile_emit(plan, sink, i, cols, part / turns);
    }
    return part + 1 < (plan->leading_slices + 1) * turns;
}

/* Emits a rectangle of C's tiles. `group` is measured in tiles, not in elements. */
static void group_emit(const struct plan *plan, struct sink *sink, struct block group)
{
    int64_t count = group.rows * group.cols;
    if (plan->order != ORDER_HOLD_TILES) {
        for (int64_t at = 0; at < count; at++)
            tile_emit(plan, sink, group.row + at % group.rows, group.col + at / group.rows, 0);
        return;
    }
    struct slot *outputs[PLAN_MAX_SLOTS];
    for (int64_t at = 0; at < count; at++)
        outputs[at] =
            tile_open(plan, sink, group.row + at % group.rows, group.col + at / group.rows);
    for (int64_t slice = 0; slice < tile_counts_of(plan).slices && !sink->stopped; slice++)
        for (int64_t at = 0; at < count; at++)
            if (outputs[at])
                slice_emit(plan, sink, outputs[at], slice);
}

bool product_plan_emit(const struct plan *plan, struct sink *sink, int64_t part)
{
    if (plan->order == ORDER_SQUARES)
        return square_emit(plan, sink, part);
    struct tile_counts counts = tile_counts_of(plan);
    int64_t down = divide_up(counts.rows, plan->group_m);
    int64_t across = divide_up(counts.cols, plan->group_n);
    bool by_rows = plan->order == ORDER_HOLD_ROWS;
    int64_t streamed_groups = by_rows ? across : down;
    int64_t held = part / streamed_groups;
    /* Serpentine order: the streamed factor reverses direction for each held group. */
    int64_t streamed =
        held % 2 ? streamed_groups - 1 - part % streamed_groups : part % streamed_groups;
    int64_t i = (by_rows ? held : streamed) * plan->group_m;
    int64_t j = (by_rows ? streamed : held) * plan->group_n;
    group_emit(plan, sink,
               (struct block){i, j, min64(plan->group_m, counts.rows - i),
                              min64(plan->group_n, counts.cols - j)});
    return part + 1 < down * across;
}
