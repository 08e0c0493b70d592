/* Block 0 of an axis has `first_block` indexes, and later blocks have `block`. Block j belongs to
 * process (source + j) mod processes. */
#include "client/collective/layout.h"

#include "base/sizes.h"

/* The number of the process's first block. */
static int64_t axis_distance(const struct axis *axis, int64_t process)
{
    return (process - axis->source + axis->processes) % axis->processes;
}

int64_t axis_block_of(const struct axis *axis, int64_t index)
{
    return index < axis->first_block ? 0 : 1 + (index - axis->first_block) / axis->block;
}

int64_t axis_owned(const struct axis *axis, int64_t process, int64_t index)
{
    int64_t distance = axis_distance(axis, process);
    int64_t last = axis_block_of(axis, index);
    if (last == 0)
        return distance == 0 ? index : 0;
    int64_t whole = (last - distance + axis->processes - 1) / axis->processes;
    int64_t part =
        last % axis->processes == distance ? (index - axis->first_block) % axis->block : 0;
    return whole * axis->block + part + (distance == 0 ? axis->first_block - axis->block : 0);
}

struct axis_segment axis_segment_at(const struct axis *axis, int64_t process, int64_t local)
{
    int64_t distance = axis_distance(axis, process);
    if (axis->processes == 1)
        return (struct axis_segment){local - axis->start, axis->length - local};
    if (distance == 0 && local < axis->first_block)
        return (struct axis_segment){local - axis->start, axis->first_block - local};
    /* The local index as it would be if block 0 were as long as the others. */
    int64_t even = distance == 0 ? local - axis->first_block + axis->block : local;
    int64_t block = even / axis->block * axis->processes + distance;
    int64_t within = even % axis->block;
    return (struct axis_segment){
        axis->first_block + (block - 1) * axis->block + within - axis->start, axis->block - within};
}

struct block layout_local_block(const struct distributed *matrix, const struct shape *shape,
                                struct position rank)
{
    const struct axis *rows = &matrix->rows;
    const struct axis *cols = &matrix->cols;
    int64_t row = axis_owned(rows, rank.row, rows->start);
    int64_t col = axis_owned(cols, rank.col, cols->start);
    return (struct block){row, col, axis_owned(rows, rank.row, rows->start + shape->rows) - row,
                          axis_owned(cols, rank.col, cols->start + shape->cols) - col};
}

struct distributed layout_replicated(void *data, int64_t rows, int64_t cols)
{
    return (struct distributed){data, rows, {rows, rows, rows, 0, 1}, {cols, cols, cols, 0, 1}};
}

bool layout_ld_is_valid(const struct distributed *matrix, struct position rank)
{
    bool has_columns = axis_owned(&matrix->cols, rank.col, matrix->cols.length) > 0;
    int64_t rows = has_columns ? axis_owned(&matrix->rows, rank.row, matrix->rows.length) : 0;
    return matrix->ld >= max64(rows, 1);
}
