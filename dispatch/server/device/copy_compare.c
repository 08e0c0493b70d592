/* The comparison is made on the host, piece by piece. cuBLAS could only subtract, which cannot tell
 * 0 from -0, and the sign of a zero can decide signs in the result. */
#include "server/device/copy_compare.h"

#include <string.h>

#include "server/device/matrices.h"
#include "server/device/transfers.h"

#define PIECE_BYTES (DOWNLOAD_BUFFER_BYTES / 2)

enum { WORD_BYTES = 4 };

/* A block of an operand as a view of 32-bit words, whatever its element type is. */
static struct view words_of(const struct call *call, enum operand operand, struct block block)
{
    int64_t words = call_shape(call, operand).element_bytes / WORD_BYTES;
    struct matrix matrix = call_matrix_at(call, operand, block);
    return (struct view){F32, block.rows * words, block.cols, {matrix.data, matrix.ld * words}};
}

int64_t inputs_copy_describe(const struct call *call, char *base, struct call *copy)
{
    int64_t bytes = 0;
    *copy = *call;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        copy->matrix[operand].data = base && shape.is_input ? base + bytes : NULL;
        if (shape.is_input)
            bytes += round_up(call->matrix[operand].ld * shape.cols * shape.element_bytes, 256);
    }
    return bytes;
}

static void operands_copy(struct sequence *sequence, const struct call *to, const struct call *from,
                          bool outputs)
{
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(from, operand);
        struct block all = {0, 0, shape.rows, shape.cols};
        if (outputs ? shape.is_output : shape.is_input)
            view_copy(sequence, words_of(to, operand, all), 'N', words_of(from, operand, all));
    }
    transfers_await(sequence);
}

void inputs_copy(struct sequence *sequence, const struct call *to, const struct call *from)
{
    operands_copy(sequence, to, from, false);
}

void outputs_copy(struct sequence *sequence, const struct call *to, const struct call *from)
{
    operands_copy(sequence, to, from, true);
}

/* Compares only within the operand's triangle, if it has one. The rest was never uploaded, and
 * holds stale data. */
static bool pieces_are_equal(struct sequence *sequence, const struct call *one,
                             const struct call *other, enum operand operand, struct block piece)
{
    struct shape shape = call_shape(one, operand);
    const char *first = view_download(sequence, words_of(one, operand, piece), 0);
    const char *second = view_download(sequence, words_of(other, operand, piece), PIECE_BYTES);
    bool equal = transfers_await(sequence);
    for (int64_t col = 0; equal && col < piece.cols; col++) {
        struct row_range rows = shape_clip(&shape, piece, piece.col + col);
        int64_t at = (col * piece.rows + rows.first - piece.row) * shape.element_bytes;
        equal = rows.end <= rows.first ||
                memcmp(first + at, second + at,
                       (size_t)((rows.end - rows.first) * shape.element_bytes)) == 0;
    }
    return equal;
}

bool inputs_are_equal(struct sequence *sequence, const struct call *one, const struct call *other)
{
    bool equal = true;
    for (enum operand operand = 0; equal && operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(one, operand);
        if (!shape.is_input || !shape.rows)
            continue;
        int64_t rows = min64(shape.rows, PIECE_BYTES / shape.element_bytes);
        int64_t cols = PIECE_BYTES / shape.element_bytes / rows;
        for (int64_t col = 0; equal && col < shape.cols; col += cols)
            for (int64_t row = 0; equal && row < shape.rows; row += rows)
                equal = pieces_are_equal(sequence, one, other, operand,
                                         (struct block){row, col, min64(rows, shape.rows - row),
                                                        min64(cols, shape.cols - col)});
    }
    return equal;
}
