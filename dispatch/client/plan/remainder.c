/* `states` has one byte for each line: n for each row of tiles in turn, or m in all if
 * `by_rows`. */
#include "client/plan/remainder.h"

#include <stdlib.h>

#include "routines/parts.h"

bool remainder_open(struct remainder *remainder, const struct plan *plan)
{
    const struct call *call = plan->call;
    *remainder = (struct remainder){call, plan_commits_rows(plan), plan->tile_m, plan->tile_n};
    if (call_operation(call)->plan == PLAN_TRIANGULAR) {
        remainder->tile_rows = remainder->by_rows ? plan->tile_n : call->m;
        remainder->tile_cols = remainder->by_rows ? call->n : plan->tile_n;
    }
    int64_t lines =
        remainder->by_rows ? call->m : divide_up(call->m, remainder->tile_rows) * call->n;
    remainder->states = calloc((size_t)lines, 1);
    return remainder->states != NULL;
}

void remainder_close(struct remainder *remainder)
{
    free(remainder->states);
    remainder->states = NULL;
}

static uint8_t *states_of(const struct remainder *remainder, struct block block)
{
    return remainder->states +
           (remainder->by_rows ? block.row
                               : block.row / remainder->tile_rows * remainder->call->n + block.col);
}

static int64_t lines_in(const struct remainder *remainder, struct block block)
{
    return remainder->by_rows ? block.rows : block.cols;
}

void remainder_mark(struct remainder *remainder, struct block block, uint8_t state)
{
    memset(states_of(remainder, block), state, (size_t)lines_in(remainder, block));
    remainder->has_done |= state == LINE_DONE;
    remainder->has_lines_for_cpu |= state == LINE_FOR_CPU;
}

bool remainder_next(const struct remainder *remainder, struct block *unsearched, uint8_t state,
                    struct block *run)
{
    const uint8_t *states = states_of(remainder, *unsearched);
    int64_t count = lines_in(remainder, *unsearched);
    const uint8_t *found = memchr(states, state, (size_t)count);
    if (!found)
        return false;
    int64_t end = found - states;
    while (end < count && states[end] == state)
        end++;
    *run = block_lines(*unsearched, remainder->by_rows, found - states, end);
    *unsearched = block_lines(*unsearched, remainder->by_rows, end, count);
    return true;
}

/* Returns tile `number`, or an empty block if it lies in the unstored triangle. The numbering makes
 * consecutive tiles need the same panel of an operand. */
static struct block tile_numbered(const struct remainder *remainder, int64_t number)
{
    const struct call *call = remainder->call;
    int64_t down = divide_up(call->m, remainder->tile_rows);
    int64_t across = divide_up(call->n, remainder->tile_cols);
    bool by_columns = call_splits_into_columns(call);
    int64_t i = by_columns ? number % down : number / across;
    int64_t j = by_columns ? number / down : number % across;
    return plan_tile_at(call, remainder->tile_rows, remainder->tile_cols, i, j);
}

/* Assigns the tile's unfinished lines to `lane`. Returns how many elements they have. */
static int64_t tile_assign(struct remainder *remainder, int64_t number, uint8_t lane)
{
    struct block tile = tile_numbered(remainder, number);
    uint8_t *states = states_of(remainder, tile);
    int64_t elements = 0;
    for (int64_t i = 0; i < lines_in(remainder, tile); i++) {
        if (states[i] < LINE_FOR_CPU) {
            states[i] = lane;
            elements += remainder->by_rows ? tile.cols : tile.rows;
        }
    }
    return elements;
}

struct unfinished remainder_reset(struct remainder *remainder)
{
    int64_t tiles = divide_up(remainder->call->m, remainder->tile_rows) *
                    divide_up(remainder->call->n, remainder->tile_cols);
    struct unfinished left = {0};
    for (int64_t number = 0; number < tiles; number++) {
        int64_t elements = tile_assign(remainder, number, 0);
        left.tiles += elements > 0;
        left.elements += elements;
    }
    return left;
}

int remainder_distribute(struct remainder *remainder, int lanes, int64_t *shares)
{
    struct unfinished left = remainder_reset(remainder);
    int used = (int)min64(lanes, left.tiles);
    int64_t number = 0;
    for (int lane = 0; lane < used; lane++) {
        /* A lane takes tiles until it is nearest to an even share of the elements. It takes at
         * least one, and leaves one for each later lane. */
        int later = used - 1 - lane;
        int64_t even = left.elements / (later + 1);
        for (shares[lane] = 0; left.tiles > later; number++) {
            int64_t elements = tile_assign(remainder, number, (uint8_t)lane);
            if (shares[lane] > 0 && shares[lane] + elements / 2 > even)
                break;
            shares[lane] += elements;
            left.tiles -= elements > 0;
        }
        left.elements -= shares[lane];
    }
    return used;
}

void remainder_visit(struct remainder *remainder,
                     void (*visit)(void *argument, const struct call *call, struct block block),
                     void *argument)
{
    const struct call *call = remainder->call;
    int64_t height = remainder->by_rows ? call->m : remainder->tile_rows;
    for (int64_t row = 0; row < call->m; row += height) {
        struct block unsearched = {row, 0, min64(height, call->m - row), call->n};
        uint8_t *states = states_of(remainder, unsearched);
        for (int64_t i = 0; i < lines_in(remainder, unsearched); i++)
            states[i] = states[i] == LINE_DONE ? LINE_DONE : LINE_FOR_CPU;
        for (struct block run; remainder_next(remainder, &unsearched, LINE_FOR_CPU, &run);)
            visit(argument, call, run);
    }
}
