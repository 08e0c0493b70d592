/* The errors of a run's results, measured in long double. Nothing here is shared with the server's
 * own checks, which only estimate. */
#include <math.h>
#include <string.h>

#include "tests/support/solve_kinds.h"

struct dense dense_of(const struct array *array, const char *data)
{
    struct dense a = dense_make(array->rows, array->cols);
    for (int col = 0; col < a.cols; col++)
        for (int row = 0; row < a.rows; row++)
            *dense_at(a, row, col) =
                array_holds(array, row, col) ? array_get(array, data, row, col) : row == col;
    return a;
}

static struct dense given(const struct solve *solve, int which)
{
    return dense_of(&solve->arrays[which], solve->arrays[which].before);
}

/* The triangle `part` of an array, or all of it if `part` is 0. */
static struct dense part_of(const struct solve *solve, const char *data, int which, char part,
                            bool unit)
{
    struct array array = solve->arrays[which];
    array.part = part;
    array.unit = unit;
    return dense_of(&array, data);
}

static struct dense result(const struct solve *solve, const struct run *run, int which)
{
    return dense_of(&solve->arrays[which], run->data[which]);
}

static struct dense hermitian(struct dense triangle)
{
    struct dense whole = dense_sum(triangle, 1, dense_adjoint(triangle));
    for (int i = 0; i < whole.rows; i++)
        *dense_at(whole, i, i) = creall(*dense_at(triangle, i, i));
    return whole;
}

static struct dense as_lower(const struct solve *solve, struct dense triangle)
{
    return solve->spec.uplo == 'L' ? triangle : dense_adjoint(triangle);
}

static struct dense transposed(struct dense a, char trans)
{
    struct dense op_a = trans == 'N' ? a : dense_adjoint(a);
    for (int i = 0; trans == 'T' && i < a.rows * a.cols; i++)
        op_a.elements[i] = conjl(op_a.elements[i]);
    return op_a;
}

static double worse(double worst, long double error, long double scale)
{
    double ratio = error == 0 ? 0 : (double)(error / scale);
    return isnan(ratio) ? INFINITY : fmax(worst, ratio);
}

static long double largest_column(struct dense a)
{
    long double largest = 0;
    for (int col = 0; col < a.cols; col++) {
        long double norm = dense_column_norm(a, col);
        largest = isnan(norm) ? INFINITY : fmaxl(largest, norm);
    }
    return largest;
}

/* The backward error of F G = C: the largest ||F g - c|| / || |F| |g| || over the columns g of G
 * and c of C. */
static double backward_error(struct dense f, struct dense g, struct dense c)
{
    struct dense residual = dense_sum(dense_product(f, g), -1, c);
    struct dense scale = dense_product(dense_magnitudes(f), dense_magnitudes(g));
    double worst = 0;
    for (int col = 0; col < c.cols; col++)
        worst = worse(worst, dense_column_norm(residual, col), dense_column_norm(scale, col));
    return worst;
}

/* The backward error of X A = I. The left residual is the one that LAPACK's inverses make small. */
static double inverse_error(struct dense x, struct dense a)
{
    return backward_error(dense_adjoint(a), dense_adjoint(x), dense_identity(a.rows));
}

static double orthogonality_error(struct dense q)
{
    return (double)largest_column(
        dense_sum(dense_product(dense_adjoint(q), q), -1, dense_identity(q.cols)));
}

/* A = lower * upper, where `lower` is P^T L. */
struct lu {
    struct dense lower, upper;
};

static struct lu lu_of(const struct solve *solve, const char *data, const struct run *run)
{
    const struct array *a = &solve->arrays[A];
    int k = a->rows < a->cols ? a->rows : a->cols;
    struct lu lu = {dense_corner(part_of(solve, data, A, 'L', true), a->rows, k),
                    dense_corner(part_of(solve, data, A, 'U', false), k, a->cols)};
    for (int row = k - 1; row >= 0; row--) {
        for (int col = 0; col < k; col++) {
            precise *other = dense_at(lu.lower, ((const int32_t *)run->integers)[row] - 1, col);
            precise kept = *other;
            *other = *dense_at(lu.lower, row, col);
            *dense_at(lu.lower, row, col) = kept;
        }
    }
    return lu;
}

static struct dense lu_given(const struct solve *solve, const struct run *run)
{
    struct lu lu = lu_of(solve, solve->arrays[A].before, run);
    return dense_product(lu.lower, lu.upper);
}

static struct dense cholesky_given(const struct solve *solve)
{
    struct dense lower = as_lower(solve, given(solve, A));
    return dense_product(lower, dense_adjoint(lower));
}

static double solution_error(const struct solve *solve, const struct run *run, struct dense a)
{
    return backward_error(a, result(solve, run, B), given(solve, B));
}

struct errors getrf_errors(struct solve *solve, const struct run *run)
{
    struct lu lu = lu_of(solve, run->data[A], run);
    return (struct errors){.residual = backward_error(lu.lower, lu.upper, given(solve, A))};
}

struct errors getrs_errors(struct solve *solve, const struct run *run)
{
    struct dense a = transposed(lu_given(solve, run), solve->spec.trans);
    return (struct errors){.solution = solution_error(solve, run, a)};
}

struct errors gesv_errors(struct solve *solve, const struct run *run)
{
    struct errors errors = getrf_errors(solve, run);
    errors.solution = solution_error(solve, run, given(solve, A));
    return errors;
}

struct errors getri_errors(struct solve *solve, const struct run *run)
{
    return (struct errors){.solution = inverse_error(result(solve, run, A), lu_given(solve, run))};
}

struct errors potrf_errors(struct solve *solve, const struct run *run)
{
    struct dense lower = as_lower(solve, result(solve, run, A));
    return (struct errors){
        .residual = backward_error(lower, dense_adjoint(lower), hermitian(given(solve, A)))};
}

struct errors potrs_errors(struct solve *solve, const struct run *run)
{
    return (struct errors){.solution = solution_error(solve, run, cholesky_given(solve))};
}

struct errors posv_errors(struct solve *solve, const struct run *run)
{
    struct errors errors = potrf_errors(solve, run);
    errors.solution = solution_error(solve, run, hermitian(given(solve, A)));
    return errors;
}

struct errors potri_errors(struct solve *solve, const struct run *run)
{
    return (struct errors){
        .solution = inverse_error(hermitian(result(solve, run, A)), cholesky_given(solve))};
}

struct errors trtri_errors(struct solve *solve, const struct run *run)
{
    return (struct errors){.solution = inverse_error(result(solve, run, A), given(solve, A))};
}

struct errors trtrs_errors(struct solve *solve, const struct run *run)
{
    struct dense a = transposed(given(solve, A), solve->spec.trans);
    return (struct errors){.solution = solution_error(solve, run, a)};
}

/* The square Q that is the product of the Householder reflectors in these arrays. */
static struct dense reflectors_multiply(const struct solve *solve, const char *factors,
                                        const char *scalars)
{
    struct dense vectors = part_of(solve, factors, A, 'L', true);
    struct dense tau = dense_of(&solve->arrays[B], scalars);
    struct dense q = dense_identity(vectors.rows);
    for (int j = 0; j < tau.rows; j++) {
        struct dense v = {vectors.rows, 1, dense_at(vectors, 0, j)};
        struct dense image = dense_product(q, v);
        for (int col = j; col < q.cols; col++)
            for (int row = 0; row < q.rows; row++)
                *dense_at(q, row, col) -=
                    tau.elements[j] * image.elements[row] * conjl(v.elements[col]);
    }
    return q;
}

static struct dense q_given(const struct solve *solve)
{
    return reflectors_multiply(solve, solve->arrays[A].before, solve->arrays[B].before);
}

struct errors geqrf_errors(struct solve *solve, const struct run *run)
{
    struct dense q = reflectors_multiply(solve, run->data[A], run->data[B]);
    struct dense r = part_of(solve, run->data[A], A, 'U', false);
    return (struct errors){.residual = backward_error(q, r, given(solve, A)),
                           .orthogonality = orthogonality_error(q)};
}

struct errors ungqr_errors(struct solve *solve, const struct run *run)
{
    struct dense q = result(solve, run, A);
    return (struct errors){.residual = (double)largest_column(
                               dense_sum(q, -1, dense_corner(q_given(solve), q.rows, q.cols))),
                           .orthogonality = orthogonality_error(q)};
}

struct errors unmqr_errors(struct solve *solve, const struct run *run)
{
    struct dense q = transposed(q_given(solve), solve->spec.trans);
    struct dense c = given(solve, C);
    bool left = solve->spec.side == 'L';
    return (struct errors){.residual =
                               backward_error(left ? q : c, left ? c : q, result(solve, run, C))};
}

/* The error of each unknown x_i is weighted by the norm of column i of A. The result is capped at
 * 1, which means that no digit is right. */
static struct errors least_squares_errors(const struct solve *solve, const struct run *run,
                                          int which)
{
    struct dense a = given(solve, A);
    struct dense x = dense_corner(result(solve, run, which), a.cols, solve->solutions.cols);
    struct dense error = dense_sum(x, -1, solve->solutions);
    for (int row = 0; row < x.rows; row++) {
        long double norm = dense_column_norm(a, row);
        for (int col = 0; col < x.cols; col++)
            *dense_at(error, row, col) *= norm;
    }
    return (struct errors){
        .residual = backward_error(a, x, dense_corner(given(solve, which), a.rows, x.cols)),
        .solution = fmin(1, worse(0, largest_column(error), sqrtl(x.rows)))};
}

struct errors gels_errors(struct solve *solve, const struct run *run)
{
    return least_squares_errors(solve, run, B);
}

/* The largest error of a value, relative to |u|^T |A| |v|: rounding A's elements can move the value
 * by eps times that. It can be 0 in the two families with zero columns, whose only small values are
 * zeros, so they get a floor. */
static double values_error(const struct solve *solve, struct dense values, struct dense a)
{
    struct decomposition exact = solve->exact;
    struct dense scales =
        dense_product(dense_adjoint(dense_magnitudes(exact.left)),
                      dense_product(dense_magnitudes(a), dense_magnitudes(exact.right)));
    bool has_zeros =
        solve->spec.family == FAMILY_GRAPH || solve->spec.family == FAMILY_RANK_DEFICIENT;
    long double least = has_zeros ? largest_column(a) / a.rows : 0;
    double worst = 0;
    for (int j = 0; j < values.rows; j++) {
        if (j && creall(values.elements[j]) < creall(values.elements[j - 1]))
            return INFINITY;
        worst = worse(worst, cabsl(values.elements[j] - exact.values.elements[j]),
                      fmaxl(least, creall(*dense_at(scales, j, j))));
    }
    return fmin(worst, 1);
}

/* The largest ||A from_j - values_j to_j||, over the largest column norm of A. */
static double pairs_error(struct dense a, struct dense from, struct dense to, struct dense values)
{
    struct dense residual = dense_product(a, from);
    for (int col = 0; col < to.cols; col++)
        for (int row = 0; row < to.rows; row++)
            *dense_at(residual, row, col) -= values.elements[col] * *dense_at(to, row, col);
    return worse(0, largest_column(residual), largest_column(a));
}

static struct dense congruence(struct dense a, struct dense by)
{
    return dense_product(dense_adjoint(by), dense_product(a, by));
}

/* Returns M such that the standard problem is that of M^H A M. With D = L L^H, M is inv(L)^H in
 * problem 1, and otherwise L. */
static struct dense reduction_of(const struct solve *solve, struct dense lower)
{
    return solve->spec.problem == 1 ? dense_adjoint(dense_lower_inverse(lower)) : lower;
}

/* A generalised problem is judged as the standard one that it reduces to. */
static struct errors eigen_errors(struct solve *solve, const struct run *run, int vectors_in)
{
    struct dense a = hermitian(given(solve, A));
    struct dense to_standard = dense_identity(a.rows);
    if (solve->arrays[D].data) {
        struct dense lower = dense_cholesky(hermitian(given(solve, D)));
        a = congruence(a, reduction_of(solve, lower));
        to_standard = solve->spec.problem == 3 ? dense_lower_inverse(lower) : dense_adjoint(lower);
    }
    if (!solve->exact.values.rows)
        solve->exact = dense_eigenpairs(a);
    struct dense values = result(solve, run, B);
    struct errors errors = {.values = values_error(solve, values, a)};
    if (solve->spec.job == 'V') {
        struct dense vectors =
            dense_product(to_standard, part_of(solve, run->data[vectors_in], vectors_in, 0, false));
        errors.residual = pairs_error(a, vectors, vectors, values);
        errors.orthogonality = orthogonality_error(vectors);
    }
    return errors;
}

struct errors heev_errors(struct solve *solve, const struct run *run)
{
    return eigen_errors(solve, run, A);
}

struct errors heevx_errors(struct solve *solve, const struct run *run)
{
    return eigen_errors(solve, run, C);
}

struct errors hegst_errors(struct solve *solve, const struct run *run)
{
    struct dense lower = as_lower(solve, given(solve, D));
    struct dense a = hermitian(given(solve, A));
    struct dense c = hermitian(result(solve, run, A));
    return (struct errors){
        .residual = solve->spec.problem == 1
                        ? backward_error(dense_product(lower, c), dense_adjoint(lower), a)
                        : backward_error(dense_product(dense_adjoint(lower), a), lower, c)};
}

static double singular_values_error(struct solve *solve, const struct run *run)
{
    struct dense a = given(solve, A);
    a = a.rows < a.cols ? dense_adjoint(a) : a;
    if (!solve->exact.values.rows)
        solve->exact = dense_svd(a);
    struct dense descending = result(solve, run, B);
    struct dense values = dense_make(a.cols, 1);
    for (int j = 0; j < a.cols; j++)
        values.elements[j] = descending.elements[a.cols - 1 - j];
    return values_error(solve, values, a);
}

/* gesdd with vectors promises only normwise accuracy, which the residual covers, so its values are
 * not measured. */
struct errors svd_errors(struct solve *solve, const struct run *run)
{
    bool has_vectors = solve->spec.job != 'N';
    struct errors errors = {0};
    if (!has_vectors || strstr(solve->spec.routine, "gesvd"))
        errors.values = singular_values_error(solve, run);
    if (has_vectors) {
        struct dense u = result(solve, run, C);
        struct dense v = dense_adjoint(result(solve, run, D));
        errors.residual = pairs_error(given(solve, A), v, u, result(solve, run, B));
        errors.orthogonality = fmax(orthogonality_error(u), orthogonality_error(v));
    }
    return errors;
}

struct errors gelss_errors(struct solve *solve, const struct run *run)
{
    struct errors errors = least_squares_errors(solve, run, C);
    errors.values = singular_values_error(solve, run);
    return errors;
}

struct errors geev_errors(struct solve *solve, const struct run *run)
{
    struct dense values = result(solve, run, B);
    struct dense vectors = result(solve, run, C);
    for (int j = 0; strchr("sd", solve->spec.routine[0]) && j + 1 < values.rows; j++) {
        double im = solve_value(solve, run, D, j);
        if (im <= 0)
            continue;
        values.elements[j] += im * (precise)I;
        values.elements[j + 1] = conjl(values.elements[j]);
        for (int row = 0; row < vectors.rows; row++) {
            *dense_at(vectors, row, j) += *dense_at(vectors, row, j + 1) * (precise)I;
            *dense_at(vectors, row, j + 1) = conjl(*dense_at(vectors, row, j));
        }
    }
    return (struct errors){.residual = pairs_error(given(solve, A), vectors, vectors, values)};
}
