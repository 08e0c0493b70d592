/* Gathers and scatters block-cyclic operands. window_walk serves every direction: it makes one
 * copy_task of each block, so padding and unused triangles are never touched. */
#include "client/collective/transfer.h"

#include "base/sizes.h"
#include "client/copy/task.h"
#include "client/offload/screen.h"

/* Elements in memory: an operand in the pool, or some of a rank's local array. */
struct matrix_view {
    char *data;
    int64_t ld;
    /* It is in the pool, and so is indexed by the operand's rows and columns, not by local ones. */
    bool gathered;
    int64_t row, col; /* the local indexes of `data`, unless `gathered` */
};

/* The state of one operand's gather or scatter. */
struct block_walk {
    const struct collective *collective;
    enum operand operand;
    const struct distributed *array;
    struct shape shape;
    /* Gather if true, else scatter. */
    bool to_pool;
    /* Whether to find the largest exponent of the elements copied, and that exponent so far. */
    bool scans;
    uint32_t exponent;
};

static struct matrix_view view_of_pool(const struct block_walk *walk)
{
    const struct matrix *matrix = &walk->collective->call.matrix[walk->operand];
    return (struct matrix_view){matrix->data, matrix->ld, true};
}

static struct matrix_view view_of_array(const struct block_walk *walk)
{
    return (struct matrix_view){walk->array->data, walk->array->ld};
}

/* The address of the task's block, whose local indexes are `row` and `col`. */
static char *view_at(struct matrix_view view, const struct copy_task *task, int64_t row,
                     int64_t col)
{
    int64_t index = view.gathered ? task->block.row + task->block.col * view.ld
                                  : row - view.row + (col - view.col) * view.ld;
    return view.data + index * task->shape.element_bytes;
}

/* Whether the block lies wholly outside the stored triangle. */
static bool block_is_empty(const struct shape *shape, struct block block)
{
    int64_t longest = shape->part == 'U' ? block.col + block.cols - 1 : block.col;
    struct row_range rows = shape_clip(shape, block, longest);
    return rows.first == rows.end;
}

/* Copies the blocks in `window`, a rectangle in the local indexes of `rank`. */
static void window_walk(struct block_walk *walk, enum copy_task_kind kind, struct position rank,
                        struct block window, struct matrix_view to, struct matrix_view from)
{
    const struct call *call = &walk->collective->call;
    struct copy_task task = {kind,
                             call->type,
                             walk->shape,
                             .to_pitch = to.ld * walk->shape.element_bytes,
                             .from_pitch = from.ld * walk->shape.element_bytes,
                             .beta = call->beta,
                             .scans = walk->scans};
    for (int64_t col = window.col; col < window.col + window.cols; col += task.block.cols) {
        struct axis_segment cols = axis_segment_at(&walk->array->cols, rank.col, col);
        for (int64_t row = window.row; row < window.row + window.rows; row += task.block.rows) {
            struct axis_segment rows = axis_segment_at(&walk->array->rows, rank.row, row);
            task.block = (struct block){rows.index, cols.index,
                                        min64(rows.length, window.row + window.rows - row),
                                        min64(cols.length, window.col + window.cols - col)};
            if (block_is_empty(&walk->shape, task.block))
                continue;
            task.to = view_at(to, &task, row, col);
            task.from = view_at(from, &task, row, col);
            for (int chunks = copy_task_divide(&task, 1); chunks > 0; chunks--)
                copy_task_work(&task);
        }
    }
    walk->exponent = (uint32_t)max64(walk->exponent, task.exponent);
}

/* The part of the operand that `rank` transfers. Along a replicated axis, only the first process's
 * copy is gathered. */
static struct block walk_local_block(const struct block_walk *walk, struct position rank)
{
    struct block owned = layout_local_block(walk->array, &walk->shape, rank);
    bool is_copy = (walk->array->rows.processes == 1 && rank.row > 0) ||
                   (walk->array->cols.processes == 1 && rank.col > 0);
    return owned.rows == 0 || (walk->to_pool && is_copy) ? (struct block){0} : owned;
}

/* Copies between this rank's local array and `other`, which is the pool or a message buffer. A
 * scatter adds beta times what the array held. */
static void local_exchange(struct block_walk *walk, struct block window, struct matrix_view other)
{
    const struct call *call = &walk->collective->call;
    struct position own = walk->collective->grid.own;
    if (walk->to_pool)
        window_walk(walk, TASK_STREAM, own, window, other, view_of_array(walk));
    else
        window_walk(walk, scalar_is(call->beta, 0) ? TASK_STREAM : TASK_UPDATE, own, window,
                    view_of_array(walk), other);
}

/* Moves one window of `rank`'s array to or from the pool, as one message. The leader and `rank`
 * both call this. */
static void message_exchange(struct block_walk *walk, struct position rank, struct block window,
                             char *buffer)
{
    const struct grid *grid = &walk->collective->grid;
    struct position leader = grid_position(grid, 0);
    struct matrix_view packed = {buffer, window.rows, false, window.row, window.col};
    int64_t bytes = window.rows * window.cols * walk->shape.element_bytes;
    if (grid_is_leader(grid) && walk->to_pool) {
        grid_receive(grid, rank, buffer, bytes);
        window_walk(walk, TASK_STREAM, rank, window, view_of_pool(walk), packed);
    } else if (grid_is_leader(grid)) {
        window_walk(walk, TASK_COPY, rank, window, packed, view_of_pool(walk));
        grid_send(grid, rank, buffer, bytes);
    } else if (walk->to_pool) {
        local_exchange(walk, window, packed);
        grid_send(grid, leader, buffer, bytes);
    } else {
        grid_receive(grid, leader, buffer, bytes);
        local_exchange(walk, window, packed);
    }
}

/* Cuts `rank`'s part of the operand into windows that fit the buffer, and moves each. */
static void messages_exchange(struct block_walk *walk, struct position rank, char *buffer)
{
    struct block owned = walk_local_block(walk, rank);
    int64_t elements = TRANSFER_MESSAGE_BYTES / walk->shape.element_bytes;
    int64_t rows = clamp64(owned.rows, 1, elements);
    int64_t cols = elements / rows;
    for (int64_t col = 0; col < owned.cols; col += cols)
        for (int64_t row = 0; row < owned.rows; row += rows)
            message_exchange(walk, rank,
                             (struct block){owned.row + row, owned.col + col,
                                            min64(rows, owned.rows - row),
                                            min64(cols, owned.cols - col)},
                             buffer);
}

static void operand_exchange(struct block_walk *walk, char *buffer)
{
    const struct grid *grid = &walk->collective->grid;
    if (buffer && !grid_is_leader(grid)) {
        messages_exchange(walk, grid->own, buffer);
        return;
    }
    local_exchange(walk, walk_local_block(walk, grid->own), view_of_pool(walk));
    for (int32_t i = 1; buffer && i < grid_ranks(grid); i++)
        messages_exchange(walk, grid_position(grid, i), buffer);
}

void transfer_gather(const struct collective *collective, char *buffer,
                     uint32_t exponents[OPERAND_COUNT])
{
    const struct call *call = &collective->call;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct block_walk walk = {collective,
                                  operand,
                                  &collective->inputs[operand],
                                  call_shape(call, operand),
                                  .to_pool = true,
                                  .scans = screen_wants(call, operand)};
        if (walk.array->rows.processes)
            operand_exchange(&walk, buffer);
        exponents[operand] = walk.exponent;
    }
}

void transfer_scatter(const struct collective *collective, char *buffer)
{
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct block_walk walk = {collective, operand, &collective->outputs[operand],
                                  call_result_shape(&collective->call, operand)};
        const struct axis *cols = &walk.array->cols;
        walk.shape.cols = min64(walk.shape.cols, cols->length - cols->start);
        if (walk.array->rows.processes && walk.shape.is_output)
            operand_exchange(&walk, buffer);
    }
}
