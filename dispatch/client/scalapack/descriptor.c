/* A descriptor is an array of 9 integers, or in PBLAS's extended form of 11. */
#include "client/scalapack/descriptor.h"

enum { DESCRIPTOR_PLAIN = 1, DESCRIPTOR_EXTENDED = 2 };
enum { GIVEN_DATA, GIVEN_ROW, GIVEN_COL, GIVEN_DESCRIPTOR };

int32_t descriptor_context(void *const *given)
{
    const int32_t *head = given[GIVEN_DESCRIPTOR];
    /* head[3] is N_ if integers have 32 bits. If they have 64, it is the upper half of the context,
     * and so is not positive. */
    return head[3] > 0 ? head[1] : -1;
}

/* A source of -1 is PBLAS's sign for a replicated operand. */
static bool axis_is_known(const struct axis *axis)
{
    return axis->length > 0 && axis->first_block > 0 && axis->block > 0 && axis->source >= 0 &&
           axis->source < axis->processes;
}

bool descriptor_read(struct distributed *matrix, void *const *given, const struct grid *grid,
                     bool extended)
{
    const int32_t *head = given[GIVEN_DESCRIPTOR];
    if (head[0] != DESCRIPTOR_PLAIN && !(extended && head[0] == DESCRIPTOR_EXTENDED))
        return false;
    /* The extended form has IMB_ and INB_, the first block's dimensions, before MB_ and NB_. */
    const int32_t *tail = head + (head[0] == DESCRIPTOR_PLAIN ? 4 : 6);
    int64_t row = *(const int32_t *)given[GIVEN_ROW];
    int64_t col = *(const int32_t *)given[GIVEN_COL];
    *matrix = (struct distributed){given[GIVEN_DATA],
                                   tail[4],
                                   {head[2], head[4], tail[0], tail[2], grid->rows, row - 1},
                                   {head[3], head[5], tail[1], tail[3], grid->cols, col - 1}};
    return axis_is_known(&matrix->rows) && axis_is_known(&matrix->cols);
}

static bool axis_holds(const struct axis *axis, int64_t count)
{
    return axis->start >= 0 && axis->start + count <= axis->length;
}

bool descriptor_holds(const struct distributed *matrix, const struct shape *shape)
{
    return axis_holds(&matrix->rows, shape->rows) && axis_holds(&matrix->cols, shape->cols);
}

static bool axis_spans(const struct axis *axis, int64_t count)
{
    return axis_block_of(axis, axis->start + count - 1) - axis_block_of(axis, axis->start) + 1 >=
           axis->processes;
}

bool descriptor_spans(const struct distributed *matrix, const struct shape *shape)
{
    return axis_spans(&matrix->rows, shape->rows) && axis_spans(&matrix->cols, shape->cols);
}

static int64_t axis_first_owner(const struct axis *axis)
{
    return (axis->source + axis_block_of(axis, axis->start)) % axis->processes;
}

static bool axis_is_aligned(const struct axis *axis, const struct axis *a, int64_t block,
                            bool wholly)
{
    return axis->block == block && axis->start % block == 0 &&
           axis_first_owner(axis) == axis_first_owner(a) &&
           (!wholly || (axis->length == a->length && axis->source == a->source));
}

bool descriptor_is_aligned(const struct distributed *matrix, const struct distributed *a,
                           enum alignment alignment)
{
    bool wholly = alignment == ALIGN_ARRAY;
    return (alignment < ALIGN_ROWS ||
            axis_is_aligned(&matrix->rows, &a->rows, a->rows.block, wholly)) &&
           (alignment < ALIGN_BLOCKS ||
            axis_is_aligned(&matrix->cols, &a->cols, a->rows.block, wholly));
}
