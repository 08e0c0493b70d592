/* Every SVD is reduced to that of a square matrix: a wide A is replaced by A^H, and a tall matrix
 * by the R of its QR factorisation. The path does not depend on the job letters, so a matrix gets
 * the same vectors whichever of them are asked for. */
#include "server/device/drivers_svd.h"

#include "server/device/checked.h"
#include "server/device/drivers_qr.h"
#include "server/device/square_svd.h"

/* T = Q [left; 0] S right^H, where T is A or, if A is `wide`, A^H. If T is square it is not
 * `reduced`, and has no Q. */
struct svd {
    bool wide, reduced;
    struct qr qr; /* of T, if `reduced` */
    struct view left, right;
};

static struct svd svd_compute(struct sequence *sequence, const struct call *call,
                              enum svd_accuracy accuracy)
{
    struct view square = view_make_tall(sequence, view_of(call, OPERAND_A));
    int64_t order = square.cols;
    struct svd svd = {.wide = call->n > call->m, .reduced = square.rows > order};
    svd.left = view_make(sequence, call->type, order, order);
    svd.right = view_make(sequence, call->type, order, order);
    if (svd.reduced)
        svd.qr = qr_factor(sequence, square);
    int64_t used_bytes = sequence->used_bytes;
    if (svd.reduced) {
        square = view_make(sequence, call->type, order, order);
        view_set_identity(sequence, square);
        triangle_multiply_checked(sequence, 'N', qr_triangle(svd.qr), square);
    }
    square_svd_compute(sequence, square,
                       (struct square_svd){svd.left, view_of(call, OPERAND_B), svd.right},
                       accuracy);
    sequence->used_bytes = used_bytes;
    return svd;
}

/* Fills `to` with T's left singular vectors, Q diag(left, I), as many as it has columns. */
static void left_vectors_form(struct sequence *sequence, struct svd svd, struct view to)
{
    int64_t order = svd.left.rows;
    if (svd.reduced)
        view_set_identity(sequence, to);
    view_copy(sequence, view_part(to, (struct block){0, 0, order, order}), 'N', svd.left);
    if (svd.reduced)
        qr_apply(sequence, svd.qr, 'N', to);
}

/* Stores V^H, A's right singular vectors as rows, unless `to` is empty. */
static void right_vectors_store(struct sequence *sequence, struct svd svd, struct view to)
{
    if (!to.rows)
        return;
    struct view columns = svd.right;
    if (svd.wide) {
        columns = view_make(sequence, to.type, to.cols, to.rows);
        left_vectors_form(sequence, svd, columns);
    }
    view_copy(sequence, to, 'C', columns);
}

static void svd_drive(struct sequence *sequence, struct call *call, enum svd_accuracy accuracy)
{
    struct view u = view_of(call, OPERAND_C);
    struct svd svd = svd_compute(sequence, call, accuracy);
    if (svd.wide)
        view_copy(sequence, u, 'N', svd.right);
    else if (u.rows)
        left_vectors_form(sequence, svd, u);
    right_vectors_store(sequence, svd, view_of(call, OPERAND_D));
}

void gesvd_drive(struct sequence *sequence, struct call *call)
{
    svd_drive(sequence, call, SVD_RELATIVE);
}

/* LAPACK's gesdd uses divide and conquer only if vectors are wanted, and only then loses the
 * relative accuracy of small singular values. */
void gesdd_drive(struct sequence *sequence, struct call *call)
{
    svd_drive(sequence, call, call->job == 'N' ? SVD_RELATIVE : SVD_NORMWISE);
}

/* Returns 1 / s_i for each singular value s_i > rcond s_1, and 0 for the others. rcond is
 * call->alpha. Sets call->count to the rank. */
static const struct scalar *values_invert(struct sequence *sequence, struct call *call)
{
    struct view spectrum = view_of(call, OPERAND_B);
    struct scalar *values = view_values(sequence, spectrum);
    double threshold = values ? call->alpha.re * values[0].re : 0;
    call->count = 0;
    for (int64_t i = 0; values && i < spectrum.rows; i++) {
        bool counts = values[i].re > threshold;
        values[i].re = counts ? 1 / values[i].re : 0;
        call->count += counts;
    }
    return values;
}

/* b = to diag(inverses) from^H b, with Freivalds' check of that product. */
static void pseudoinverse_apply(struct sequence *sequence, struct view to,
                                const struct scalar *inverses, struct view from, struct view b)
{
    int64_t used_bytes = sequence->used_bytes;
    struct probe start = probe_start(sequence, b.type, b.rows);
    struct probe expected = probe_general(sequence, 'C', to, start);
    probe_scale(sequence, inverses, expected);
    expected = probe_general(sequence, 'C', b, probe_general(sequence, 'N', from, expected));

    struct view weights = view_make(sequence, b.type, b.rows, b.cols);
    view_multiply(sequence, weights, 'C', from, 'N', b);
    view_scale(sequence, weights, 'L', inverses);
    view_multiply(sequence, b, 'N', to, 'N', weights);
    probe_require_equal(sequence, "a least-squares solution",
                        probe_general(sequence, 'C', b, start), expected, rounding_bound(to));
    sequence->used_bytes = used_bytes;
}

/* The minimum-norm least-squares solution x = V pinv(S) U^H b, for gelss and gelsd. */
void gelss_drive(struct sequence *sequence, struct call *call)
{
    struct svd svd = svd_compute(sequence, call, SVD_RELATIVE);
    struct view x = view_of(call, OPERAND_D);
    view_zero(sequence, x);
    view_copy(sequence, view_top(x, call->m), 'N', view_of(call, OPERAND_C));
    if (svd.reduced && !svd.wide)
        qr_apply(sequence, svd.qr, 'C', x);
    pseudoinverse_apply(sequence, svd.wide ? svd.left : svd.right, values_invert(sequence, call),
                        svd.wide ? svd.right : svd.left, view_top(x, svd.left.rows));
    if (svd.wide)
        qr_apply(sequence, svd.qr, 'N', x);
    right_vectors_store(sequence, svd, view_of(call, OPERAND_E));
}
