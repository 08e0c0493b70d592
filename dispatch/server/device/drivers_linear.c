/* Solves and inverts with LU, Cholesky and triangular factors. Each result is held to the backward
 * error that LAPACK's has, column by column, with tol = rounding_bound(A):
 *   factors   ||A - P^T L U||  <=  about tol || |L| |U| ||
 *   solves    ||b - A x||      <=  about tol || |L| |U| |x| ||
 * A Cholesky factor has U = L^H and no P. */
#include "server/device/drivers_linear.h"

#include <errno.h>

#include "base/sizes.h"
#include "server/device/checked.h"
#include "server/device/transfers.h"

/* Downloads the pivots, and fails the sequence with -ERANGE if one is not a row of the matrix.
 * Returns NULL unless the sequence is then live. */
static const int32_t *pivots_fetch(struct sequence *sequence, const struct call *call)
{
    int32_t *pivots = sequence_allocate(sequence, call->k, sizeof *pivots);
    bytes_download(sequence, pivots, call->matrix[OPERAND_B].data,
                   call->k * (int64_t)sizeof *pivots);
    for (int64_t i = 0; pivots && i < call->k && !sequence->error; i++)
        if (pivots[i] < 1 || pivots[i] > call->m)
            sequence->error = -ERANGE;
    return sequence->error ? NULL : pivots;
}

/* P A = L U */
struct lu {
    struct triangle lower, upper;
    const int32_t *pivots;
};

static struct lu lu_of(const struct call *call, const int32_t *pivots)
{
    struct view a = view_of(call, OPERAND_A);
    return (struct lu){{view_left(a, call->k), 'L', 'U'}, {view_top(a, call->k), 'U', 'N'}, pivots};
}

/* Multiplies the probe by A = P^T L U or, if `trans` is 'C', by A^H. The latter overwrites the
 * given probe. */
static struct probe lu_probe(struct sequence *sequence, char trans, struct lu lu,
                             struct probe probe)
{
    int64_t count = lu.lower.view.cols;
    if (trans == 'N') {
        probe = probe_triangle(sequence, 'N', lu.upper, probe);
        probe = probe_triangle(sequence, 'N', lu.lower, probe);
        probe_swap_rows(sequence, probe, lu.pivots, count, true);
        return probe;
    }
    probe_swap_rows(sequence, probe, lu.pivots, count, false);
    return probe_triangle(sequence, 'C', lu.upper, probe_triangle(sequence, 'C', lu.lower, probe));
}

/* Fails the sequence with -EDOM if a pivot is below the least normal number over eps. Among
 * subnormal numbers each library rounds in its own way, and so chooses other pivots, so such a
 * matrix is left to the program's own LAPACK. */
static void diagonal_require_normal(struct sequence *sequence, struct view factors)
{
    struct view diagonal = view_diagonal(factors);
    const struct scalar *values = view_values(sequence, diagonal);
    for (int64_t i = 0; values && i < diagonal.cols; i++)
        if (scalar_magnitude(values[i]) < type_safe_minimum(factors.type))
            sequence->error = -EDOM;
}

/* LU with partial pivoting, checked by comparing (P^T L U)^H W with A^H W. Returns the former, for
 * the check of a solve. */
static struct probe lu_factor(struct sequence *sequence, const struct call *call)
{
    struct view a = view_of(call, OPERAND_A);
    struct probe start = probe_start(sequence, a.type, a.rows);
    struct probe expected = probe_general(sequence, 'C', a, start);
    sequence_run(sequence, *call);
    diagonal_require_normal(sequence, a);
    struct probe found = lu_probe(sequence, 'C', lu_of(call, pivots_fetch(sequence, call)), start);
    probe_require_equal(sequence, "LU factors", found, expected, rounding_bound(a));
    return found;
}

/* Runs getrs or potrs for op(A) X = B, and compares X^H op(A)^H W with B^H W. `of_matrix` is
 * op(A)^H W, formed from the factors. For trans 'T', read ^T for ^H. */
static void solve_checked(struct sequence *sequence, const char *what, const struct call *call,
                          struct probe of_matrix)
{
    struct view b = view_of(call, OPERAND_C);
    char trans_b = check_trans_of_solution(call->trans_a);
    struct probe expected =
        probe_general(sequence, trans_b, b, probe_start(sequence, b.type, b.rows));
    sequence_run(sequence, *call);
    probe_require_equal(sequence, what, probe_general(sequence, trans_b, b, of_matrix), expected,
                        rounding_bound(view_of(call, OPERAND_A)));
}

void getrf_drive(struct sequence *sequence, struct call *call)
{
    lu_factor(sequence, call);
}

void getrs_drive(struct sequence *sequence, struct call *call)
{
    struct lu lu = lu_of(call, pivots_fetch(sequence, call));
    struct probe start = probe_start(sequence, call->type, call->m);
    solve_checked(sequence, "a solve with LU factors", call,
                  lu_probe(sequence, check_trans_of_matrix(call->trans_a), lu, start));
}

/* Multiplies the probe by T T^H or, if `transposed`, by T^H T. */
static struct probe gram_probe(struct sequence *sequence, struct triangle t, bool transposed,
                               struct probe probe)
{
    return probe_triangle(sequence, transposed ? 'C' : 'N', t,
                          probe_triangle(sequence, transposed ? 'N' : 'C', t, probe));
}

/* Runs potrf, and compares L L^H W with A W. Returns the former. Cholesky has no element growth, so
 * most factors pass against the row norms of A alone. With `tries_image_only` that cheaper test
 * comes first. */
static struct probe cholesky_probed(struct sequence *sequence, struct hermitian a,
                                    bool tries_image_only)
{
    int64_t order = a.view.rows;
    struct probe start = probe_start(sequence, a.view.type, order);
    struct probe expected = probe_hermitian(sequence, a, start);
    sequence_run(sequence, (struct call){OP_POTRF, a.view.type, .uplo = a.uplo, .m = order,
                                         .n = order, .k = order, .matrix = {a.view.matrix}});
    struct triangle factor = {a.view, a.uplo, 'N'};
    struct probe found = {start.image, .is_image_only = true};
    if (tries_image_only) {
        found = gram_probe(sequence, factor, a.uplo == 'U', found);
        if (probes_agree(sequence, found, expected, rounding_bound(a.view)))
            return found;
    }
    found = gram_probe(sequence, factor, a.uplo == 'U', start);
    probe_require_equal(sequence, "a Cholesky factor", found, expected, rounding_bound(a.view));
    return found;
}

void cholesky_factor(struct sequence *sequence, struct hermitian a)
{
    int64_t used_bytes = sequence->used_bytes;
    cholesky_probed(sequence, a, true);
    sequence->used_bytes = used_bytes;
}

void potrf_drive(struct sequence *sequence, struct call *call)
{
    cholesky_factor(sequence, (struct hermitian){view_of(call, OPERAND_A), call->uplo});
}

void potrs_drive(struct sequence *sequence, struct call *call)
{
    struct triangle factor = {view_of(call, OPERAND_A), call->uplo, 'N'};
    struct probe start = probe_start(sequence, call->type, call->m);
    solve_checked(sequence, "a solve with a Cholesky factor", call,
                  gram_probe(sequence, factor, call->uplo == 'U', start));
}

/* The factorisation or the solve of a gesv or posv call, as a call of its own. */
static struct call stage_of(struct call call, enum op op)
{
    call.op = op;
    call.trans_a = 'N';
    return call;
}

void gesv_drive(struct sequence *sequence, struct call *call)
{
    struct call factor = stage_of(*call, OP_GETRF);
    struct call solve = stage_of(*call, OP_GETRS);
    factor.n = call->m;
    solve_checked(sequence, "a solve with LU factors", &solve, lu_factor(sequence, &factor));
}

void posv_drive(struct sequence *sequence, struct call *call)
{
    struct call solve = stage_of(*call, OP_POTRS);
    solve_checked(
        sequence, "a solve with a Cholesky factor", &solve,
        cholesky_probed(sequence, (struct hermitian){view_of(call, OPERAND_A), call->uplo}, false));
}

/* Solves X A = I, as A^H X^H = I. Like LAPACK's getri, that makes the left residual X A - I
 * small. */
void getri_drive(struct sequence *sequence, struct call *call)
{
    struct view a = view_of(call, OPERAND_A);
    struct view transposed = view_make(sequence, a.type, a.rows, a.rows);
    triangle_require_nonsingular(sequence, (struct triangle){a, 'U', 'N'});
    view_set_identity(sequence, transposed);
    struct call solve = stage_of(*call, OP_GETRS);
    solve.trans_a = 'C';
    solve.matrix[OPERAND_C] = transposed.matrix;
    getrs_drive(sequence, &solve);
    view_copy(sequence, a, 'C', transposed);
}

/* Returns inv(T) in the workspace, with zeros in the other triangle. It solves X T = I, which makes
 * the left residual small, as LAPACK's trtri does. */
static struct view triangle_invert(struct sequence *sequence, struct triangle triangle)
{
    struct view inverse =
        view_make(sequence, triangle.view.type, triangle.view.rows, triangle.view.rows);
    triangle_require_nonsingular(sequence, triangle);
    view_set_identity(sequence, inverse);
    triangle_solve_checked(sequence, 'R', 'N', triangle, inverse);
    return inverse;
}

/* inv(A) = inv(U) inv(U)^H, or inv(L)^H inv(L). The triangle's inverse and the product are each
 * checked. */
void potri_drive(struct sequence *sequence, struct call *call)
{
    struct view a = view_of(call, OPERAND_A);
    struct view inverse = triangle_invert(sequence, (struct triangle){a, call->uplo, 'N'});
    bool upper = call->uplo == 'U';
    view_multiply(sequence, a, upper ? 'N' : 'C', inverse, upper ? 'C' : 'N', inverse);
    struct probe start = probe_start(sequence, a.type, a.rows);
    struct probe expected =
        gram_probe(sequence, (struct triangle){inverse, call->uplo, 'N'}, !upper, start);
    probe_require_equal(sequence, "an inverse",
                        probe_hermitian(sequence, (struct hermitian){a, call->uplo}, start),
                        expected, rounding_bound(a));
}

void triangle_invert_in_place(struct sequence *sequence, struct triangle triangle)
{
    int64_t used_bytes = sequence->used_bytes;
    view_copy(sequence, triangle.view, 'N', triangle_invert(sequence, triangle));
    sequence->used_bytes = used_bytes;
}

void trtri_drive(struct sequence *sequence, struct call *call)
{
    triangle_invert_in_place(sequence,
                             (struct triangle){view_of(call, OPERAND_A), call->uplo, call->diag});
}

void trtrs_drive(struct sequence *sequence, struct call *call)
{
    struct triangle a = {view_of(call, OPERAND_A), call->uplo, call->diag};
    triangle_require_nonsingular(sequence, a);
    triangle_solve_checked(sequence, 'L', call->trans_a, a, view_of(call, OPERAND_C));
}
