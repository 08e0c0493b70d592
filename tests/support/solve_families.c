/* Families of matrices. Programs meet the ordinary ones every day. The hard ones are where a method
 * that is accurate only relative to the norm, or that does not guard against underflow, goes wrong.
 */
#include <math.h>
#include <string.h>

#include "tests/support/solve_dense.h"
#include "tests/support/solve_kinds.h"

/* What a family's function is asked for. */
struct matrix_request {
    int order;
    enum form_wanted form;
    bool is_complex, is_single;
    double severity; /* from 0 to 1 */
    unsigned *seed;
};

static double uniform(struct matrix_request request)
{
    return (random_below(request.seed, 1 << 30) + 0.5) / (1 << 30);
}

static double complex element_random(struct matrix_request request)
{
    double re = 2 * uniform(request) - 1;
    return re + (request.is_complex ? 2 * uniform(request) - 1 : 0) * (double complex)I;
}

/* How many powers of ten a hard family spans. The most is more than the precision holds. */
static double decades(struct matrix_request request)
{
    return request.severity * (request.is_single ? 9 : 18);
}

static void diagonal_add(struct dense a, long double amount)
{
    for (int i = 0; i < a.rows; i++)
        *dense_at(a, i, i) += amount;
}

/* Shifts the diagonal of a semidefinite matrix with elements of about 1, to make it safely
 * nonsingular. A matrix for WANT_HERMITIAN stays as it is. */
static struct dense regularised(struct matrix_request request, struct dense a)
{
    if (request.form != WANT_HERMITIAN)
        diagonal_add(a, request.order * (request.is_single ? 1e-5 : 1e-12));
    return a;
}

static struct dense random_block(struct matrix_request request, int cols)
{
    struct dense a = dense_make(request.order, cols);
    for (int i = 0; i < a.rows * cols; i++)
        a.elements[i] = element_random(request);
    return a;
}

static struct dense random_matrix(struct matrix_request request)
{
    struct dense a = random_block(request, request.order);
    if (request.form != WANT_GENERAL)
        a = dense_sum(a, 1, dense_adjoint(a));
    if (request.form == WANT_DEFINITE)
        diagonal_add(a, 4 * sqrt(request.order));
    return a;
}

/* Multiplies element (i, j) by scales[i]^left scales[j]^right. */
static struct dense scaled(struct dense a, struct dense scales, double left, double right)
{
    for (int i = 0; i < a.rows; i++) {
        long double of_row = powl(creall(scales.elements[i]), left);
        long double of_col = powl(creall(scales.elements[i]), right);
        for (int j = 0; j < a.rows; j++) {
            *dense_at(a, i, j) *= of_row;
            *dense_at(a, j, i) *= of_col;
        }
    }
    return a;
}

/* Scale factors over decades(request) powers of ten, in descending, ascending or random order.
 * LAPACK is most accurate for small values in one of the first two orders. */
static struct dense scales_random(struct matrix_request request)
{
    struct dense scales = dense_make(request.order, 1);
    unsigned arrangement = random_below(request.seed, 3);
    for (int i = 0; i < request.order; i++) {
        double place = (double)i / request.order;
        place = arrangement == 0 ? place : arrangement == 1 ? 1 - place : uniform(request);
        scales.elements[i] = pow(10, -decades(request) * place);
    }
    return scales;
}

static struct dense laplacian(struct matrix_request request)
{
    struct dense a = dense_make(request.order, request.order);
    diagonal_add(a, 2);
    for (int i = 1; i < a.rows; i++)
        *dense_at(a, i, i - 1) = *dense_at(a, i - 1, i) = -1;
    return a;
}

/* Kinetic energies in three dimensions, and a potential that falls off. */
static struct dense plane_wave(struct matrix_request request)
{
    struct dense a = dense_make(request.order, request.order);
    for (int col = 0; col < a.cols; col++) {
        *dense_at(a, col, col) = pow(col, 2.0 / 3) + (request.form == WANT_HERMITIAN ? -1 : 4);
        for (int row = col + 1; row < a.rows; row++) {
            *dense_at(a, row, col) = element_random(request) / (1 + row - col);
            *dense_at(a, col, row) = conjl(*dense_at(a, row, col));
        }
    }
    return a;
}

static struct dense kernel(struct matrix_request request)
{
    struct dense points = random_block(request, 1);
    struct dense a = dense_make(request.order, request.order);
    for (int col = 0; col < a.cols; col++)
        for (int row = 0; row < a.rows; row++)
            *dense_at(a, row, col) = exp(
                -10 * pow(cabs((double complex)(points.elements[row] - points.elements[col])), 2));
    return regularised(request, a);
}

static struct dense low_rank(struct matrix_request request, int rank)
{
    struct dense samples = random_block(request, rank);
    struct dense others = request.form == WANT_GENERAL ? random_block(request, rank) : samples;
    return dense_product(samples, dense_adjoint(others));
}

/* A covariance matrix of rank 12, mostly with noise on its diagonal. The features' units differ by
 * up to tenfold. */
static struct dense covariance(struct matrix_request request)
{
    struct dense a = low_rank(request, 12);
    diagonal_add(a, request.form != WANT_HERMITIAN || request.severity > 0.5);
    request.severity = request.is_single ? 1.0 / 9 : 1.0 / 18;
    return scaled(a, scales_random(request), 1, 1);
}

/* The Laplacian of a network with hubs, and with nodes that have no edge. */
static struct dense graph(struct matrix_request request)
{
    struct dense a = dense_make(request.order, request.order);
    for (int col = 0; col < a.cols; col++) {
        for (int row = col + 1; row < a.rows; row++) {
            if (uniform(request) * sqrt((row + 1.0) * (col + 1.0)) > 1)
                continue;
            *dense_at(a, row, col) = *dense_at(a, col, row) = -1;
            *dense_at(a, row, row) += 1;
            *dense_at(a, col, col) += 1;
        }
    }
    diagonal_add(a, request.form != WANT_HERMITIAN);
    return a;
}

/* A harmonic oscillator in a row of Gaussians: its Hamiltonian, or else their overlap, which has
 * about this condition number. */
static struct dense gaussians(struct matrix_request request, double condition)
{
    struct dense a = dense_make(request.order, request.order);
    double step = 2 / sqrt(request.order);
    double exponent = M_PI * M_PI / (2 * log(2 * condition) * step * step);
    for (int col = 0; col < a.cols; col++) {
        for (int row = 0; row < a.rows; row++) {
            double apart = exponent * pow((row - col) * step, 2);
            double middle = (row + col - request.order) * step / 2;
            double energy = (exponent * (1 - apart) + middle * middle + 0.25 / exponent) / 2;
            *dense_at(a, row, col) =
                apart > 120 ? 0 : exp(-apart / 2) * (request.form == WANT_HERMITIAN ? energy : 1);
        }
    }
    return a;
}

static struct dense gaussian_basis(struct matrix_request request)
{
    return gaussians(request, request.is_single ? 1e3 : 1e7);
}

static struct dense nearly_singular_overlap(struct matrix_request request)
{
    return gaussians(request, request.is_single ? 1e5 : pow(10, 10 + 3 * request.severity));
}

/* Grades a general matrix by rows. A Hermitian matrix must be graded on both sides, and in this
 * family is definite. */
static struct dense graded_rows(struct matrix_request request)
{
    double right = request.form == WANT_GENERAL ? 0 : 0.5;
    request.form = request.form == WANT_GENERAL ? WANT_GENERAL : WANT_DEFINITE;
    struct dense a = random_matrix(request);
    return scaled(a, scales_random(request), 1 - right, right);
}

static struct dense graded_columns(struct matrix_request request)
{
    return dense_adjoint(graded_rows(request));
}

static struct dense graded_both(struct matrix_request request)
{
    struct dense a = random_matrix(request);
    return scaled(a, scales_random(request), 0.5, 0.5);
}

/* Like an atom on a logarithmic grid. */
static struct dense graded_tridiagonal(struct matrix_request request)
{
    return scaled(laplacian(request), scales_random(request), 0.5, 0.5);
}

/* A matrix of low rank, in which up to 70% of the rows and columns are zero. */
static struct dense rank_deficient(struct matrix_request request)
{
    struct dense a = low_rank(request, 1 + request.order / 8);
    struct dense alive = dense_make(request.order, 1);
    for (int i = 0; i < request.order; i++)
        alive.elements[i] = i == 0 || uniform(request) > 0.7 * request.severity;
    a = scaled(a, alive, 1, 1);
    return request.form == WANT_DEFINITE ? regularised(request, a) : a;
}

/* Eigenvalues in three clusters, around 1, 2 and 3. */
static struct dense clustered(struct matrix_request request)
{
    struct dense a = dense_make(request.order, request.order);
    for (int i = 0; i < a.rows; i++)
        *dense_at(a, i, i) = 1 + i % 3 + uniform(request) * pow(10, -decades(request));
    for (int turn = 0; turn < 3; turn++) {
        struct dense v = random_block(request, 1);
        long double weight = -2 / powl(dense_column_norm(v, 0), 2);
        a = dense_sum(a, weight, dense_product(v, dense_product(dense_adjoint(v), a)));
        a = dense_sum(a, weight, dense_product(dense_product(a, v), dense_adjoint(v)));
    }
    return a;
}

static struct dense half_scaled(struct matrix_request request, struct dense a, long double scale)
{
    struct dense scales = dense_make(request.order, 1);
    bool first = random_below(request.seed, 2);
    for (int i = 0; i < request.order; i++)
        scales.elements[i] = (i < request.order / 2) == first ? scale : 1;
    return scaled(a, scales, 0.5, 0.5);
}

/* Block diagonal, with two blocks of very different scales. */
static struct dense block_scaled(struct matrix_request request)
{
    struct dense a = random_matrix(request);
    for (int col = 0; col < a.cols / 2; col++)
        for (int row = a.rows / 2; row < a.rows; row++)
            *dense_at(a, row, col) = *dense_at(a, col, row) = 0;
    return half_scaled(request, a, powl(10, -decades(request)));
}

/* The squares of half of its elements underflow, or nearly. */
static struct dense underflowing(struct matrix_request request)
{
    double exponent = (request.is_single ? 38 : 308) * (0.7 + 0.35 * request.severity);
    return half_scaled(request, random_matrix(request), powl(10, -exponent));
}

static const struct {
    const char *name;
    struct dense (*make)(struct matrix_request request);
    bool has_overlap; /* a generalised problem takes both its matrices from the family */
} families[FAMILY_COUNT] = {
    [FAMILY_RANDOM] = {"random", random_matrix},
    [FAMILY_LAPLACIAN] = {"laplacian", laplacian},
    [FAMILY_PLANE_WAVE] = {"plane_wave", plane_wave},
    [FAMILY_KERNEL] = {"kernel", kernel},
    [FAMILY_COVARIANCE] = {"covariance", covariance},
    [FAMILY_GRAPH] = {"graph", graph},
    [FAMILY_GAUSSIAN_BASIS] = {"gaussian_basis", gaussian_basis, true},
    [FAMILY_GRADED_ROWS] = {"graded_rows", graded_rows},
    [FAMILY_GRADED_COLUMNS] = {"graded_columns", graded_columns, true},
    [FAMILY_GRADED_BOTH] = {"graded_both", graded_both, true},
    [FAMILY_GRADED_TRIDIAGONAL] = {"graded_tridiagonal", graded_tridiagonal},
    [FAMILY_RANK_DEFICIENT] = {"rank_deficient", rank_deficient},
    [FAMILY_CLUSTERED] = {"clustered", clustered, true},
    [FAMILY_BLOCK_SCALED] = {"block_scaled", block_scaled},
    [FAMILY_UNDERFLOWING] = {"underflowing", underflowing},
    [FAMILY_NEARLY_SINGULAR] = {"nearly_singular_overlap", nearly_singular_overlap, true},
};

const char *family_name(enum family family)
{
    return families[family].name;
}

void family_impose(struct solve *solve, struct array *array, enum form_wanted form)
{
    struct solve_spec *s = &solve->spec;
    if (!s->family)
        return;
    bool is_overlap = array == &solve->arrays[D];
    bool as_factor = form == WANT_FACTOR;
    struct matrix_request request = {array->rows > array->cols ? array->rows : array->cols,
                                     as_factor ? WANT_DEFINITE : form,
                                     strchr("cz", array->type),
                                     strchr("sc", array->type),
                                     s->severity,
                                     &s->seed};
    struct dense a = is_overlap && !families[s->family].has_overlap
                         ? random_matrix(request)
                         : families[s->family].make(request);
    if (as_factor)
        a = array->part == 'L' ? dense_cholesky(a) : dense_adjoint(dense_cholesky(a));
    for (int col = 0; col < array->cols; col++) {
        for (int row = 0; row < array->rows; row++) {
            precise element = *dense_at(a, row, col);
            if (array_holds(array, row, col))
                array_set(array, array->data, row, col,
                          (double complex)(array->part && row == col ? creall(element) : element));
        }
    }
}

/* Each unknown is divided by the norm of its column of A, so that all contribute alike to B. */
void family_right_sides_impose(struct solve *solve, struct array *sides)
{
    struct solve_spec *s = &solve->spec;
    if (!s->family)
        return;
    struct dense a = dense_of(&solve->arrays[A], solve->arrays[A].data);
    struct matrix_request request = {a.cols, .is_complex = strchr("cz", sides->type),
                                     .seed = &s->seed};
    solve->solutions = random_block(request, sides->cols);
    for (int row = 0; row < a.cols; row++) {
        long double norm = dense_column_norm(a, row);
        for (int col = 0; col < sides->cols; col++)
            *dense_at(solve->solutions, row, col) *= norm > 0 ? 1 / norm : 0;
    }
    struct dense b = dense_product(a, solve->solutions);
    for (int col = 0; col < b.cols; col++)
        for (int row = 0; row < b.rows; row++)
            array_set(sides, sides->data, row, col, (double complex) * dense_at(b, row, col));
}
