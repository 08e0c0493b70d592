/* Describes the simple kernels that drivers are made of. */
#include "server/device/matrices.h"

#include <errno.h>

#include "base/sizes.h"

/* A kernel that writes c. */
static struct call kernel_on(enum op op, struct view c)
{
    return (struct call){op,          c.type,          .m = c.rows,
                         .n = c.cols, .alpha = {1, 0}, .matrix[OPERAND_C] = c.matrix};
}

void view_copy(struct sequence *sequence, struct view to, char trans, struct view from)
{
    struct call kernel = kernel_on(OP_COPY, to);
    kernel.trans_a = trans;
    kernel.matrix[OPERAND_A] = from.matrix;
    sequence_run(sequence, kernel);
}

void view_add(struct sequence *sequence, struct view to, double to_weight, char trans,
              struct view from, double from_weight)
{
    struct call kernel = kernel_on(OP_ADD, to);
    kernel.trans_a = trans;
    kernel.alpha.re = from_weight;
    kernel.beta.re = to_weight;
    kernel.matrix[OPERAND_A] = from.matrix;
    sequence_run(sequence, kernel);
}

void view_scale_by(struct sequence *sequence, struct view view, char side, struct view diagonal)
{
    struct call kernel = kernel_on(OP_SCALE, view);
    kernel.side = side;
    kernel.matrix[OPERAND_B] = diagonal.matrix;
    sequence_run(sequence, kernel);
}

void view_scale(struct sequence *sequence, struct view view, char side,
                const struct scalar *factors)
{
    int64_t used_bytes = sequence->used_bytes;
    struct view diagonal = view_make(sequence, view.type, side == 'L' ? view.rows : view.cols, 1);
    view_store(sequence, diagonal, factors);
    view_scale_by(sequence, view, side, diagonal);
    sequence->used_bytes = used_bytes;
}

void view_zero(struct sequence *sequence, struct view view)
{
    sequence_run(sequence, kernel_on(OP_ZERO, view));
}

void view_set_identity(struct sequence *sequence, struct view view)
{
    struct view diagonal = view_diagonal(view);
    struct scalar *ones = sequence_allocate(sequence, diagonal.cols, sizeof *ones);
    for (int64_t i = 0; ones && i < diagonal.cols; i++)
        ones[i].re = 1;
    view_zero(sequence, view);
    view_store(sequence, diagonal, ones);
}

static struct call triangle_kernel(enum op op, char side, char trans, struct triangle triangle,
                                   struct view b)
{
    struct call kernel = kernel_on(op, b);
    kernel.side = side;
    kernel.uplo = triangle.uplo;
    kernel.trans_a = trans;
    kernel.diag = triangle.diag;
    kernel.k = side == 'L' ? b.rows : b.cols;
    kernel.matrix[OPERAND_A] = triangle.view.matrix;
    return kernel;
}

void triangle_multiply(struct sequence *sequence, char side, char trans, struct triangle triangle,
                       struct view b)
{
    sequence_run(sequence, triangle_kernel(OP_TRMM, side, trans, triangle, b));
}

void triangle_solve(struct sequence *sequence, char side, char trans, struct triangle triangle,
                    struct view b)
{
    sequence_run(sequence, triangle_kernel(OP_TRSM, side, trans, triangle, b));
}

void triangle_require_nonsingular(struct sequence *sequence, struct triangle triangle)
{
    struct view diagonal = view_diagonal(triangle.view);
    const struct scalar *values = triangle.diag == 'U' ? NULL : view_values(sequence, diagonal);
    for (int64_t i = 0; values && i < diagonal.cols; i++)
        if (scalar_is(values[i], 0))
            sequence->error = -EDOM;
}

/* c = op(a) op(b) + beta c */
static void product_add(struct sequence *sequence, struct view c, double beta, char trans_a,
                        struct view a, char trans_b, struct view b)
{
    struct call kernel = kernel_on(OP_GEMM, c);
    kernel.trans_a = trans_a;
    kernel.trans_b = trans_b;
    kernel.k = trans_a == 'N' ? a.cols : a.rows;
    kernel.beta.re = beta;
    kernel.matrix[OPERAND_A] = a.matrix;
    kernel.matrix[OPERAND_B] = b.matrix;
    sequence_run(sequence, kernel);
}

void view_multiply(struct sequence *sequence, struct view c, char trans_a, struct view a,
                   char trans_b, struct view b)
{
    product_add(sequence, c, 0, trans_a, a, trans_b, b);
}

void hermitian_multiply(struct sequence *sequence, struct view c, double beta, struct hermitian a,
                        struct view b)
{
    struct call kernel = kernel_on(OP_HEMM, c);
    kernel.side = 'L';
    kernel.uplo = a.uplo;
    kernel.k = c.rows;
    kernel.beta.re = beta;
    kernel.matrix[OPERAND_A] = a.view.matrix;
    kernel.matrix[OPERAND_B] = b.matrix;
    sequence_run(sequence, kernel);
}

void trapezoid_multiply(struct sequence *sequence, struct view c, char trans, struct triangle a,
                        struct view b)
{
    int64_t k = min64(a.view.rows, a.view.cols);
    struct view rectangle =
        view_part(a.view, a.uplo == 'L' ? (struct block){k, 0, a.view.rows - k, k}
                                        : (struct block){0, k, k, a.view.cols - k});
    a.view = view_part(a.view, (struct block){0, 0, k, k});
    struct call kernel = triangle_kernel(OP_TRMM_FROM, 'L', trans, a, view_top(c, k));
    kernel.matrix[OPERAND_B] = b.matrix;
    sequence_run(sequence, kernel);
    if (c.rows > k)
        view_multiply(sequence, view_part(c, (struct block){k, 0, c.rows - k, c.cols}), trans,
                      rectangle, 'N', b);
    else if (b.rows > k)
        product_add(sequence, c, 1, trans, rectangle, 'N',
                    view_part(b, (struct block){k, 0, b.rows - k, b.cols}));
}
