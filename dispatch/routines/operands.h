/* The elements that a call may touch. Validation, planning, packing, the cost model and the
 * server's checks all ask here, so they cannot disagree. */
#pragma once

#include "routines/operations.h"

/* An absent operand has no rows, and is neither input nor output. */
struct shape {
    int64_t rows, cols;
    int64_t element_bytes;
    char part; /* as in struct extent */
    bool unit;
    bool is_input, is_output;
    bool real_diagonal; /* the diagonal's imaginary parts are read and written as 0 */
};

/* Rows first to end - 1 of a column. */
struct row_range {
    int64_t first, end;
};

/* The operand's shape on entry to the call. */
struct shape call_shape(const struct call *call, enum operand operand);

/* The operand's shape on return, which may depend on call->count. */
struct shape call_result_shape(const struct call *call, enum operand operand);

/* The bytes of all input operands, or of all outputs, counting a shared matrix once. */
double call_bytes(const struct call *call, bool output);

/* The bytes of the inputs plus those of the outputs. */
double call_total_bytes(const struct call *call);

/* Whether A and B are one and the same matrix. */
bool call_shares_input(const struct call *call);

/* The rows of column col that lie both in the block and in the shape. May be empty. */
struct row_range shape_clip(const struct shape *shape, struct block block, int64_t col);

char *call_element(const struct call *call, enum operand operand, int64_t row, int64_t col);

/* The submatrix that starts at the block's first element. */
struct matrix call_matrix_at(const struct call *call, enum operand operand, struct block block);

/* Turns a BLAS call on row-major matrices into the column-major call with the same effect. */
void call_fold_row_major(struct call *call);
