/* The SVD by polar decomposition (cuSOLVER's gesvdp) is tried first, since it is several times
 * faster. But it is accurate only relative to the largest singular value, and perturbs a singular
 * matrix by enough to change its rank. The fallback is LAPACK's own method (gesvd): reduction to
 * bidiagonal form, and the QR iteration. */
#include "server/device/square_svd.h"

#include <errno.h>

#include "server/device/residuals.h"

/* Estimates for the right vectors v, or for the left vectors u, of each singular triplet (s, u,
 * v). */
struct svd_side {
    /* ||A v - s u||, or ||A^H u - s v|| */
    const struct scalar *residuals;
    /* ||D v|| / max(D), where the diagonal D holds A's column norms; for u, its row norms. It is
     * small for a vector that lies in the small columns of a graded matrix. */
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

/* The largest residual over s_1 (`normwise`), and over its own value's scale (`relative`). The
 * scale of s is max(s, s_1 w_u w_v), with the `weights` w of its two vectors: rounding A's elements
 * moves s by about eps times that. */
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

/* Checks what every SVD routine provides: values that descend and are not negative, orthonormal
 * vectors, and residuals of at most rounding_bound(A) s_1. */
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

/* Runs an SVD kernel on a copy of A. The bidiagonal kernel gives V^H, which is transposed to V. */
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
    /* The bidiagonal method is as accurate as LAPACK's for small values, which no residual could
     * show, so `relative` is not checked. The exception is values whose squares come within 1 / eps
     * of underflow. LAPACK rescales those, so they fail here. */
    kernel_run(sequence, OP_SVD_BIDIAGONAL, a, svd);
    errors = svd_check(sequence, a, svd);
    if (accuracy == SVD_RELATIVE)
        sequence_require(sequence, "underflow", sqrt(type_safe_minimum(a.type)),
                         errors.least_scale);
}
