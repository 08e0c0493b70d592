/* Reads an operation's row for the extent of each operand. */
#include "routines/operands.h"

#include "base/sizes.h"

static struct shape shape_of(const struct call *call, enum operand operand, bool on_return)
{
    const struct operand_row *row = &call_operation(call)->operands[operand];
    int64_t element_bytes = row->element == ELEMENT_PIVOT  ? (int64_t)sizeof(int32_t)
                            : row->element == ELEMENT_REAL ? type_bytes(type_real(call->type))
                                                           : type_bytes(call->type);
    if (!row->role)
        return (struct shape){.element_bytes = element_bytes};
    struct extent extent = on_return && row->result ? row->result(call) : row->extent(call);
    bool present = extent.rows > 0 && extent.cols > 0;
    return (struct shape){extent.rows,
                          extent.cols,
                          element_bytes,
                          extent.part,
                          extent.unit,
                          present && (row->role & ROLE_IN),
                          present && (row->role & ROLE_OUT),
                          row->hermitian && extent.part && type_is_complex(call->type)};
}

struct shape call_shape(const struct call *call, enum operand operand)
{
    return shape_of(call, operand, false);
}

struct shape call_result_shape(const struct call *call, enum operand operand)
{
    return shape_of(call, operand, true);
}

bool call_shares_input(const struct call *call)
{
    struct shape a = call_shape(call, OPERAND_A);
    struct shape b = call_shape(call, OPERAND_B);
    return call->matrix[OPERAND_A].data == call->matrix[OPERAND_B].data &&
           call->matrix[OPERAND_A].ld == call->matrix[OPERAND_B].ld && a.rows == b.rows &&
           a.cols == b.cols && a.part == b.part;
}

double call_bytes(const struct call *call, bool output)
{
    double bytes = 0;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        if (!(call_operation(call)->operands[operand].role & (output ? ROLE_OUT : ROLE_IN)))
            continue;
        struct shape shape = shape_of(call, operand, output);
        if (!(output ? shape.is_output : shape.is_input) ||
            (operand == OPERAND_B && call_shares_input(call)))
            continue;
        double corner = shape.part ? (double)min64(shape.rows, shape.cols) : 0;
        bytes += ((double)shape.rows * (double)shape.cols - corner * corner / 2) *
                 (double)shape.element_bytes;
    }
    return bytes;
}

double call_total_bytes(const struct call *call)
{
    return call_bytes(call, false) + call_bytes(call, true);
}

struct row_range shape_clip(const struct shape *shape, struct block block, int64_t col)
{
    struct row_range range = {block.row, block.row + block.rows};
    if (shape->part == 'L')
        range.first = max64(range.first, col + shape->unit);
    else if (shape->part == 'U')
        range.end = min64(range.end, col + !shape->unit);
    range.end = max64(range.end, range.first);
    return range;
}

char *call_element(const struct call *call, enum operand operand, int64_t row, int64_t col)
{
    const struct matrix *matrix = &call->matrix[operand];
    return matrix->data + (row + col * matrix->ld) * call_shape(call, operand).element_bytes;
}

struct matrix call_matrix_at(const struct call *call, enum operand operand, struct block block)
{
    return (struct matrix){call_element(call, operand, block.row, block.col),
                           call->matrix[operand].ld};
}

/* Swaps `one` and `other`. Any other letter is unchanged, so an invalid flag stays invalid. */
static void letter_flip(char *letter, char one, char other)
{
    if (*letter == one)
        *letter = other;
    else if (*letter == other)
        *letter = one;
}

void call_fold_row_major(struct call *call)
{
    const struct call given = *call;
    call->m = given.n;
    call->n = given.m;
    call->was_row_major = true;
    letter_flip(&call->uplo, 'U', 'L');
    letter_flip(&call->side, 'L', 'R');
    if (call_operation(call)->form == FORM_GENERAL) {
        call->trans_a = given.trans_b;
        call->trans_b = given.trans_a;
        call->matrix[OPERAND_A] = given.matrix[OPERAND_B];
        call->matrix[OPERAND_B] = given.matrix[OPERAND_A];
    } else if (call_is_rank_update(call)) {
        letter_flip(&call->trans_a, 'N', call_mirror_letter(call));
        if (call_operation(call)->conjugates)
            call->alpha.im = -given.alpha.im;
    }
}
