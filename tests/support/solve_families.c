/* Families of matrices. Programs meet the ordinary ones every day. The hard ones are where a method
 * that is accurate only relative to the norm, or that does not guard against underflow, goes wrong.
 */
#include <math.h>
#include <string.h>

#include "tests/support/solve_dense.h"
#include "tests/support/solve_kinds.h"

/* What a family's function is asked for. */
struct draw {
    int order;
    enum form_wanted form;
    bool is_complex, is_single;
    double severity; /* from 0 to 1 */
    unsigned *seed;
};

static double uniform(struct draw draw)
{
    return (random_below(draw.seed, 1 << 30) + 0.5) / (1 << 30);
}

static double complex element_draw(struct draw draw)
{
    double re = 2 * uniform(draw) - 1;
    return re + (draw.is_complex ? 2 * uniform(draw) - 1 : 0) * (double complex)I;
}

/* How many powers of ten a hard family spans. The most is more than the precision holds. */
static double decades(struct draw draw)
{
    return draw.severity * (draw.is_single ? 9 : 18);
}

static void diagonal_add(struct dense a, long double amount)
{
    for (int i = 0; i < a.rows; i++)
        *dense_at(a, i, i) += amount;
}

/* Makes a semidefinite matrix with elements of about 1 safely regular, where that is wanted. */
static struct dense regularised(struct draw draw, struct dense a)
{
    if (draw.form != WANT_HERMITIAN)
        diagonal_add(a, draw.order * (draw.is_single ? 1e-5 : 1e-12));
    return a;
}

static struct dense random_block(struct draw draw, int cols)
{
    struct dense a = dense_make(draw.order, cols);
    for (int i = 0; i < a.rows * cols; i++)
        a.elements[i] = element_draw(draw);
    return a;
}

static struct dense random_matrix(struct draw draw)
{
    struct dense a = random_block(draw, draw.order);
    if (draw.form != WANT_GENERAL)
        a = dense_sum(a, 1, dense_adjoint(a));
    if (draw.form == WANT_DEFINITE)
        diagonal_add(a, 4 * sqrt(draw.order));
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

/* They fall, rise or are shuffled. LAPACK keeps small values best in one of the first two. */
static struct dense scales_draw(struct draw draw)
{
    struct dense scales = dense_make(draw.order, 1);
    unsigned arrangement = random_below(draw.seed, 3);
    for (int i = 0; i < draw.order; i++) {
        double place = (double)i / draw.order;
        place = arrangement == 0 ? place : arrangement == 1 ? 1 - place : uniform(draw);
        scales.elements[i] = pow(10, -decades(draw) * place);
    }
    return scales;
}

static struct dense laplacian(struct draw draw)
{
    struct dense a = dense_make(draw.order, draw.order);
    diagonal_add(a, 2);
    for (int i = 1; i < a.rows; i++)
        *dense_at(a, i, i - 1) = *dense_at(a, i - 1, i) = -1;
    return a;
}

/* Kinetic energies in three dimensions, and a potential that falls off. */
static struct dense plane_wave(struct draw draw)
{
    struct dense a = dense_make(draw.order, draw.order);
    for (int col = 0; col < a.cols; col++) {
        *dense_at(a, col, col) = pow(col, 2.0 / 3) + (draw.form == WANT_HERMITIAN ? -1 : 4);
        for (int row = col + 1; row < a.rows; row++) {
            *dense_at(a, row, col) = element_draw(draw) / (1 + row - col);
            *dense_at(a, col, row) = conjl(*dense_at(a, row, col));
        }
    }
    return a;
}

static struct dense kernel(struct draw draw)
{
    struct dense points = random_block(draw, 1);
    struct dense a = dense_make(draw.order, draw.order);
    for (int col = 0; col < a.cols; col++)
        for (int row = 0; row < a.rows; row++)
            *dense_at(a, row, col) = exp(
                -10 * pow(cabs((double complex)(points.elements[row] - points.elements[col])), 2));
    return regularised(draw, a);
}

static struct dense low_rank(struct draw draw, int rank)
{
    struct dense samples = random_block(draw, rank);
    struct dense others = draw.form == WANT_GENERAL ? random_block(draw, rank) : samples;
    return dense_product(samples, dense_adjoint(others));
}

/* A few factors, and noise. The features' units differ tenfold. */
static struct dense covariance(struct draw draw)
{
    struct dense a = low_rank(draw, 12);
    diagonal_add(a, draw.form != WANT_HERMITIAN || draw.severity > 0.5);
    draw.severity = draw.is_single ? 1.0 / 9 : 1.0 / 18;
    return scaled(a, scales_draw(draw), 1, 1);
}

/* The Laplacian of a network with hubs, and with nodes that have no edge. */
static struct dense graph(struct draw draw)
{
    struct dense a = dense_make(draw.order, draw.order);
    for (int col = 0; col < a.cols; col++) {
        for (int row = col + 1; row < a.rows; row++) {
            if (uniform(draw) * sqrt((row + 1.0) * (col + 1.0)) > 1)
                continue;
            *dense_at(a, row, col) = *dense_at(a, col, row) = -1;
            *dense_at(a, row, row) += 1;
            *dense_at(a, col, col) += 1;
        }
    }
    diagonal_add(a, draw.form != WANT_HERMITIAN);
    return a;
}

/* A harmonic oscillator in a row of Gaussians: its Hamiltonian, or else their overlap, which has
 * about this condition number. */
static struct dense gaussians(struct draw draw, double condition)
{
    struct dense a = dense_make(draw.order, draw.order);
    double step = 2 / sqrt(draw.order);
    double exponent = M_PI * M_PI / (2 * log(2 * condition) * step * step);
    for (int col = 0; col < a.cols; col++) {
        for (int row = 0; row < a.rows; row++) {
            double apart = exponent * pow((row - col) * step, 2);
            double middle = (row + col - draw.order) * step / 2;
            double energy = (exponent * (1 - apart) + middle * middle + 0.25 / exponent) / 2;
            *dense_at(a, row, col) =
                apart > 120 ? 0 : exp(-apart / 2) * (draw.form == WANT_HERMITIAN ? energy : 1);
        }
    }
    return a;
}

static struct dense gaussian_basis(struct draw draw)
{
    return gaussians(draw, draw.is_single ? 1e3 : 1e7);
}

static struct dense nearly_singular_overlap(struct draw draw)
{
    return gaussians(draw, draw.is_single ? 1e5 : pow(10, 10 + 3 * draw.severity));
}

/* A Hermitian matrix is graded on both sides. For rows, that is a definite one. */
static struct dense graded_rows(struct draw draw)
{
    double right = draw.form == WANT_GENERAL ? 0 : 0.5;
    draw.form = draw.form == WANT_GENERAL ? WANT_GENERAL : WANT_DEFINITE;
    struct dense a = random_matrix(draw);
    return scaled(a, scales_draw(draw), 1 - right, right);
}

static struct dense graded_columns(struct draw draw)
{
    return dense_adjoint(graded_rows(draw));
}

static struct dense graded_both(struct draw draw)
{
    struct dense a = random_matrix(draw);
    return scaled(a, scales_draw(draw), 0.5, 0.5);
}

/* Like an atom on a logarithmic grid. */
static struct dense graded_tridiagonal(struct draw draw)
{
    return scaled(laplacian(draw), scales_draw(draw), 0.5, 0.5);
}

/* Most features are dead: their rows and columns are zero. */
static struct dense rank_deficient(struct draw draw)
{
    struct dense a = low_rank(draw, 1 + draw.order / 8);
    struct dense alive = dense_make(draw.order, 1);
    for (int i = 0; i < draw.order; i++)
        alive.elements[i] = i == 0 || uniform(draw) > 0.7 * draw.severity;
    a = scaled(a, alive, 1, 1);
    return draw.form == WANT_DEFINITE ? regularised(draw, a) : a;
}

/* Three values, each many times, and a little noise. */
static struct dense clustered(struct draw draw)
{
    struct dense a = dense_make(draw.order, draw.order);
    for (int i = 0; i < a.rows; i++)
        *dense_at(a, i, i) = 1 + i % 3 + uniform(draw) * pow(10, -decades(draw));
    for (int turn = 0; turn < 3; turn++) {
        struct dense v = random_block(draw, 1);
        long double weight = -2 / powl(dense_column_norm(v, 0), 2);
        a = dense_sum(a, weight, dense_product(v, dense_product(dense_adjoint(v), a)));
        a = dense_sum(a, weight, dense_product(dense_product(a, v), dense_adjoint(v)));
    }
    return a;
}

static struct dense half_scaled(struct draw draw, struct dense a, long double scale)
{
    struct dense scales = dense_make(draw.order, 1);
    bool first = random_below(draw.seed, 2);
    for (int i = 0; i < draw.order; i++)
        scales.elements[i] = (i < draw.order / 2) == first ? scale : 1;
    return scaled(a, scales, 0.5, 0.5);
}

/* Two blocks that do not touch. */
static struct dense block_scaled(struct draw draw)
{
    struct dense a = random_matrix(draw);
    for (int col = 0; col < a.cols / 2; col++)
        for (int row = a.rows / 2; row < a.rows; row++)
            *dense_at(a, row, col) = *dense_at(a, col, row) = 0;
    return half_scaled(draw, a, powl(10, -decades(draw)));
}

/* The squares of half of its elements underflow, or nearly. */
static struct dense underflowing(struct draw draw)
{
    double exponent = (draw.is_single ? 38 : 308) * (0.7 + 0.35 * draw.severity);
    return half_scaled(draw, random_matrix(draw), powl(10, -exponent));
}

static const struct {
    const char *name;
    struct dense (*make)(struct draw draw);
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
    struct draw draw = {array->rows > array->cols ? array->rows : array->cols,
                        as_factor ? WANT_DEFINITE : form,
                        strchr("cz", array->type),
                        strchr("sc", array->type),
                        s->severity,
                        &s->seed};
    struct dense a = is_overlap && !families[s->family].has_overlap
                         ? random_matrix(draw)
                         : families[s->family].make(draw);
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

/* Each unknown is as much larger as its column is smaller, so that all matter alike. */
void family_right_sides_impose(struct solve *solve, struct array *sides)
{
    struct solve_spec *s = &solve->spec;
    if (!s->family)
        return;
    struct dense a = dense_of(&solve->arrays[A], solve->arrays[A].data);
    struct draw draw = {a.cols, .is_complex = strchr("cz", sides->type), .seed = &s->seed};
    solve->solutions = random_block(draw, sides->cols);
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
