/* Householder QR: factors A, forms and applies Q, and solves full-rank least squares. LAPACK's LQ
 * factors of a wide A are the conjugate transpose of the QR factors of A^H. */
#include "server/device/drivers_qr.h"

#include "server/device/checked.h"

static void reflectors_apply(struct sequence *sequence, struct qr qr, char side, char trans,
                             struct view b)
{
    sequence_run(sequence, (struct call){OP_UNMQR, b.type, .side = side, .trans_a = trans,
                                         .m = b.rows, .n = b.cols, .k = qr.tau.rows,
                                         .matrix = {qr.factors.matrix, qr.tau.matrix, b.matrix}});
}

/* Multiplies a probe without factors by op(Q), in place. Q does not count as a factor: it is
 * unitary, so the rows' norms stay 1. */
static void qr_probe(struct sequence *sequence, char trans, struct qr qr, struct probe probe)
{
    reflectors_apply(sequence, qr, 'L', trans, probe.image);
}

/* Returns W1^H W2 for the two halves [W1 W2] of the probes. Multiplying them by a unitary matrix
 * does not change it. */
static struct view inner_products(struct sequence *sequence, struct view probes)
{
    enum { HALF = PROBE_COLUMNS / 2 };
    struct view products = view_make(sequence, probes.type, HALF, HALF);
    view_multiply(sequence, products, 'C', view_left(probes, HALF), 'N',
                  view_part(probes, (struct block){0, HALF, probes.rows, HALF}));
    return products;
}

/* Runs geqrf, and compares R^H Q^H W with A^H W. If A is rank deficient, Q R can equal A although Q
 * is not unitary. So it also checks that Q^H preserves the inner products of W. */
static void qr_compute(struct sequence *sequence, struct qr qr)
{
    int64_t used_bytes = sequence->used_bytes;
    struct view a = qr.factors;
    int64_t k = qr.tau.rows;
    struct probe probe = probe_start(sequence, a.type, a.rows);
    struct probe expected = probe_general(sequence, 'C', a, probe);
    struct view changes = inner_products(sequence, probe.image);
    sequence_run(sequence, (struct call){OP_GEQRF, a.type, .m = a.rows, .n = a.cols, .k = k,
                                         .matrix = {a.matrix, qr.tau.matrix}});
    qr_probe(sequence, 'C', qr, probe);
    view_add(sequence, changes, 1, 'N', inner_products(sequence, probe.image), -1);
    probe.image = view_top(probe.image, k);
    probe_require_equal(sequence, "QR factors",
                        probe_triangle(sequence, 'C', qr_triangle(qr), probe), expected,
                        rounding_bound(a));
    sequence_require(
        sequence, "reflectors",
        norms_worst(probe_norms(sequence, changes), changes.rows, sqrt((double)a.rows)),
        rounding_bound(a));
    sequence->used_bytes = used_bytes;
}

static struct qr qr_of(const struct call *call)
{
    return (struct qr){view_of(call, OPERAND_A), view_of(call, OPERAND_B)};
}

void geqrf_drive(struct sequence *sequence, struct call *call)
{
    qr_compute(sequence, qr_of(call));
}

struct qr qr_factor(struct sequence *sequence, struct view tall)
{
    struct qr qr = {tall, view_make(sequence, tall.type, tall.cols, 1)};
    qr_compute(sequence, qr);
    return qr;
}

struct triangle qr_triangle(struct qr qr)
{
    return (struct triangle){view_top(qr.factors, qr.tau.rows), 'U', 'N'};
}

/* Forms Q1, the first n columns of Q. It compares Q1^H W with the first n rows of Q^H W, which the
 * reflectors give. */
void ungqr_drive(struct sequence *sequence, struct call *call)
{
    struct view q = view_of(call, OPERAND_C);
    view_zero(sequence, view_part(q, (struct block){0, call->k, call->m, call->n - call->k}));
    view_copy(sequence, view_left(q, call->k), 'N', view_of(call, OPERAND_A));
    struct call kernel = *call;
    kernel.matrix[OPERAND_A] = q.matrix;
    sequence_run(sequence, kernel);

    struct probe probe = probe_start(sequence, q.type, q.rows);
    struct probe found = probe_general(sequence, 'C', q, probe);
    qr_probe(sequence, 'C', qr_of(call), probe);
    probe.image = view_top(probe.image, q.cols);
    probe_require_equal(sequence, "the columns of Q", found, probe, rounding_bound(q));
}

/* Computes C = op(Q) B, or on side 'R' B op(Q), in place. From the left it compares C^H W with B^H
 * op(Q)^H W, so that each column is judged by its own norm. From the right it compares C W with B
 * op(Q) W. */
static void qr_apply_from(struct sequence *sequence, struct qr qr, char side, char trans,
                          struct view b)
{
    int64_t used_bytes = sequence->used_bytes;
    char trans_b = side == 'L' ? 'C' : 'N';
    struct probe reflected = probe_start(sequence, b.type, qr.factors.rows);
    struct view probes = view_make(sequence, b.type, qr.factors.rows, PROBE_COLUMNS);
    view_copy(sequence, probes, 'N', reflected.image);
    qr_probe(sequence, (char)(side == 'L' ? check_trans_of_matrix(trans) : trans), qr, reflected);
    struct probe expected = probe_general(sequence, trans_b, b, reflected);
    reflectors_apply(sequence, qr, side, trans, b);
    struct probe found = probe_general(sequence, trans_b, b, (struct probe){probes});
    probe_require_equal(sequence, "a product with Q", found, expected, rounding_bound(qr.factors));
    sequence->used_bytes = used_bytes;
}

void qr_apply(struct sequence *sequence, struct qr qr, char trans, struct view b)
{
    qr_apply_from(sequence, qr, 'L', trans, b);
}

void unmqr_drive(struct sequence *sequence, struct call *call)
{
    qr_apply_from(sequence, qr_of(call), call->side, call->trans_a, view_of(call, OPERAND_C));
}

struct view view_make_tall(struct sequence *sequence, struct view a)
{
    if (a.rows >= a.cols)
        return a;
    struct view transposed = view_make(sequence, a.type, a.cols, a.rows);
    view_copy(sequence, transposed, 'C', a);
    return transposed;
}

void gels_drive(struct sequence *sequence, struct call *call)
{
    struct view a = view_of(call, OPERAND_A);
    struct view given = view_of(call, OPERAND_C);
    struct view x = view_of(call, OPERAND_D);
    bool wide = a.rows < a.cols;
    struct qr qr = qr_factor(sequence, view_make_tall(sequence, a));
    struct triangle r = qr_triangle(qr);
    triangle_require_nonsingular(sequence, r);
    view_zero(sequence, x);
    view_copy(sequence, view_top(x, given.rows), 'N', given);
    /* Overdetermined: the least-squares solution x = inv(R) Q^H b. */
    if (wide == (call->trans_a == 'C')) {
        qr_apply(sequence, qr, 'C', x);
        triangle_solve_checked(sequence, 'L', 'N', r, view_top(x, r.view.rows));
    } else { /* Underdetermined: the minimum-norm solution x = Q [inv(R)^H b; 0]. */
        triangle_solve_checked(sequence, 'L', 'C', r, view_top(x, r.view.rows));
        qr_apply(sequence, qr, 'N', x);
    }
    if (wide)
        view_copy(sequence, a, 'C', qr.factors);
}
