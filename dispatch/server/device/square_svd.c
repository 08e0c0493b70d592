/* The polar method is tried first, since it is several times faster. But it is accurate only
 * relative to the largest value, and perturbs a singular matrix by enough to change its rank. The
 * second way is LAPACK's own: a reduction to bidiagonal form, and the QR iteration. */
#include "server/device/square_svd.h"

#include <errno.h>

#include "server/device/residuals.h"

/* What is known of A v - value u, or of A' u - value v, for each value. */
struct svd_side {
    const struct scalar *residuals;
    /* How much of the matrix the vector meets: the norm of D v, where D holds the norms of the
     * columns that it multiplies, over the largest of them. */
    struct scalar *weights;
};

static struct svd_side side_measure(struct sequence *sequence, struct view a, bool transposed,
                                    struct pairs pairs)
{
    int64_t used_bytes = sequence->used_bytes;
    struct probe start = probe_start(sequence, a.type, a.rows);
    struct probe product = probe_general(sequence, transposed ? 'N' : 'C', a, start);
    struct scalar *norms = probe_row_norms(sequence, product);
    double largest = norms_raise_zeros(norms, a.rows);
    struct svd_side side = {residual_norms(sequence, pairs, start.image, product.image),
                            vectors_weighted_norms(sequence, pairs.from, norms)};
    for (int64_t j = 0; side.weights && j < a.rows; j++)
        side.weights[j].re /= largest;
    sequence->used_bytes = used_bytes;
    return side;
}

/* The worst residual, against the largest value and against each value's own scale. That is the
 * norm of A times the shares of it that the two vectors meet, or the value if that is larger:
 * rounding A's elements moves the value by about eps times as much. */
struct svd_errors {
    double normwise, relative;
    double least_scale;
};

static struct svd_errors errors_measure(struct sequence *sequence, struct view a,
                                        struct square_svd svd, const struct scalar *values)
{
    struct svd_side right =
        side_measure(sequence, a, false, (struct pairs){svd.right, svd.left, values});
    struct svd_side left =
        side_measure(sequence, a, true, (struct pairs){svd.left, svd.right, values});
    struct svd_errors errors = {.least_scale = INFINITY};
    for (int64_t j = 0; values && right.weights && left.weights && j < a.rows; j++) {
        double residual = (right.residuals[j].re + left.residuals[j].re) / 2;
        double scale = fmax(values[j].re, values[0].re * right.weights[j].re * left.weights[j].re);
        errors.normwise = worst_ratio(errors.normwise, residual, values[0].re);
        errors.relative = worst_ratio(errors.relative, residual, scale);
        errors.least_scale = fmin(errors.least_scale, scale);
    }
    return errors;
}

/* Checks what every SVD owes. */
static struct svd_errors svd_check(struct sequence *sequence, struct view a, struct square_svd svd)
{
    const struct scalar *values = view_values(sequence, svd.values);
    for (int64_t j = 0; values && j < a.rows; j++)
        if (!(values[j].re >= (j + 1 < a.rows ? values[j + 1].re : 0)))
            sequence->error = -ERANGE;
    vectors_require_orthonormal(sequence, svd.left, rounding_bound(a));
    vectors_require_orthonormal(sequence, svd.right, rounding_bound(a));
    struct svd_errors errors = errors_measure(sequence, a, svd, values);
    sequence_require(sequence, "singular vectors", errors.normwise, rounding_bound(a));
    return errors;
}

static void kernel_run(struct sequence *sequence, enum op op, struct view a, struct square_svd svd)
{
    int64_t used_bytes = sequence->used_bytes;
    struct view scratch = view_make(sequence, a.type, a.rows, a.rows);
    view_copy(sequence, scratch, 'N', a);
    sequence_run(sequence, (struct call){op, a.type, .m = a.rows, .n = a.rows, .k = a.rows,
                                         .matrix = {scratch.matrix, svd.values.matrix,
                                                    svd.left.matrix, svd.right.matrix}});
    if (op == OP_SVD_BIDIAGONAL) {
        view_copy(sequence, scratch, 'C', svd.right);
        view_copy(sequence, svd.right, 'N', scratch);
    }
    sequence->used_bytes = used_bytes;
}

void square_svd_compute(struct sequence *sequence, struct view a, struct square_svd svd,
                        enum svd_accuracy accuracy)
{
    if (sequence->error)
        return;
    kernel_run(sequence, OP_SVD_POLAR, a, svd);
    struct svd_errors errors = svd_check(sequence, a, svd);
    if (accuracy == SVD_RELATIVE)
        sequence_require(sequence, "small singular values", errors.relative, rounding_bound(a));
    if (!sequence_retries(sequence))
        return;
    /* This way keeps small values as LAPACK does, which no residual could show, unless their
     * squares come within a precision of underflow. LAPACK rescales those. */
    kernel_run(sequence, OP_SVD_BIDIAGONAL, a, svd);
    errors = svd_check(sequence, a, svd);
    if (accuracy == SVD_RELATIVE)
        sequence_require(sequence, "underflow", sqrt(type_safe_minimum(a.type)),
                         errors.least_scale);
}
