/* Describes whole matrices on the device, and parts of them. */
#include "server/device/view.h"

#include "base/sizes.h"
#include "routines/operands.h"

struct view view_of(const struct call *call, enum operand operand)
{
    struct shape shape = call_shape(call, operand);
    bool real = call_operation(call)->operands[operand].element == ELEMENT_REAL;
    return (struct view){real ? type_real(call->type) : call->type, shape.rows, shape.cols,
                         call->matrix[operand]};
}

struct view view_make(struct sequence *sequence, enum type type, int64_t rows, int64_t cols)
{
    return (struct view){type, rows, cols, sequence_matrix(sequence, type, rows, cols)};
}

struct view view_part(struct view whole, struct block block)
{
    struct view part = {whole.type, block.rows, block.cols, whole.matrix};
    if (block.rows && block.cols)
        part.matrix.data += (block.row + block.col * whole.matrix.ld) * type_bytes(whole.type);
    return part;
}

struct view view_top(struct view whole, int64_t rows)
{
    whole.rows = rows;
    return whole;
}

struct view view_left(struct view whole, int64_t cols)
{
    whole.cols = cols;
    return whole;
}

struct view view_diagonal(struct view view)
{
    return (struct view){
        view.type, 1, min64(view.rows, view.cols), {view.matrix.data, view.matrix.ld + 1}};
}
