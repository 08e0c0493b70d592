/* The device does the products, and the host only makes random vectors and takes norms of rows. */
#include "server/device/probe.h"

#include <errno.h>

#include "base/sizes.h"

/* The host handles this many rows at once, and the random vectors repeat after as many. It is a
 * prime, so that no regular pattern in a tall matrix cancels against them. */
enum { PERIOD = 4093 };
_Static_assert(PERIOD <= SCRATCH_SCALARS / PROBE_COLUMNS, "a piece fits");

/* Uniform, with mean 0 and variance 1, from a hash of the position. */
static double random_at(int64_t row, int64_t col)
{
    uint64_t bits = (uint64_t)(row * PROBE_COLUMNS + col + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return ((double)(bits >> 40) + 0.5 - 0x1p23) * 0x1p-23 * 1.7320508;
}

static struct view rows_at(struct view view, int64_t first, int64_t most)
{
    return view_part(view, (struct block){first, 0, min64(most, view.rows - first), view.cols});
}

static void random_fill(struct sequence *sequence, struct view view, const struct scalar *weights)
{
    struct scalar *values = sequence_scratch(sequence);
    int64_t made = weights ? view.rows : min64(view.rows, PERIOD);
    for (int64_t first = 0; values && first < made; first += PERIOD) {
        struct view piece = rows_at(view, first, PERIOD);
        for (int64_t col = 0; col < piece.cols; col++)
            for (int64_t row = 0; row < piece.rows; row++)
                values[row + col * piece.rows] =
                    (struct scalar){random_at(row, col) * (weights ? weights[first + row].re : 1)};
        view_store(sequence, piece, values);
    }
    for (; made < view.rows; made *= 2)
        view_copy(sequence, rows_at(view, made, made), 'N', view);
}

struct view probe_vectors(struct sequence *sequence, enum type type, int64_t rows,
                          const struct scalar *weights)
{
    struct view vectors = view_make(sequence, type, rows, PROBE_COLUMNS);
    random_fill(sequence, vectors, weights);
    return vectors;
}

struct scalar *probe_norms(struct sequence *sequence, struct view image)
{
    struct scalar *norms = sequence_allocate(sequence, image.rows, sizeof *norms);
    struct scalar *values = sequence_scratch(sequence);
    for (int64_t first = 0; norms && first < image.rows; first += PERIOD) {
        struct view piece = rows_at(image, first, PERIOD);
        if (!view_fetch(sequence, piece, values))
            return NULL;
        for (int64_t col = 0; col < piece.cols; col++)
            for (int64_t row = 0; row < piece.rows; row++)
                norms[first + row].re += probe_share(values[row + col * piece.rows]);
    }
    return norms;
}

struct probe probe_start(struct sequence *sequence, enum type type, int64_t rows)
{
    return (struct probe){probe_vectors(sequence, type, rows, NULL), .norms_are_one = true};
}

static struct view last_columns(struct view view)
{
    return view_part(view, (struct block){0, view.cols - PROBE_COLUMNS, view.rows, PROBE_COLUMNS});
}

/* What the next factor multiplies: the image and, beside it, random vectors with the probe's norms,
 * whose product gives the next norms. A probe whose norms are 1 serves as both. */
static struct view operand_make(struct sequence *sequence, struct probe probe)
{
    if (probe.norms_are_one)
        return probe.image;
    struct view both = view_make(sequence, probe.image.type, probe.image.rows, 2 * PROBE_COLUMNS);
    view_copy(sequence, view_left(both, PROBE_COLUMNS), 'N', probe.image);
    random_fill(sequence, last_columns(both), probe.norms);
    return both;
}

static struct view product_make(struct sequence *sequence, char trans, struct view a,
                                struct view operand)
{
    return view_make(sequence, a.type, trans == 'N' ? a.rows : a.cols, operand.cols);
}

static struct probe probe_from(struct sequence *sequence, struct view product)
{
    return (struct probe){view_left(product, PROBE_COLUMNS),
                          probe_norms(sequence, last_columns(product))};
}

struct view probe_product(struct sequence *sequence, char trans, struct view a, struct view probes)
{
    struct view product = product_make(sequence, trans, a, probes);
    view_multiply(sequence, product, trans, a, 'N', probes);
    return product;
}

struct probe probe_general(struct sequence *sequence, char trans, struct view a, struct probe probe)
{
    return probe_from(sequence, probe_product(sequence, trans, a, operand_make(sequence, probe)));
}

struct probe probe_triangle(struct sequence *sequence, char trans, struct triangle a,
                            struct probe probe)
{
    struct view operand = operand_make(sequence, probe);
    struct view product = product_make(sequence, trans, a.view, operand);
    trapezoid_multiply(sequence, product, trans, a, operand);
    return probe_from(sequence, product);
}

struct probe probe_hermitian(struct sequence *sequence, struct hermitian a, struct probe probe)
{
    struct view operand = operand_make(sequence, probe);
    struct view product = product_make(sequence, 'N', a.view, operand);
    hermitian_multiply(sequence, product, 0, a, operand);
    return probe_from(sequence, product);
}

void probe_scale(struct sequence *sequence, const struct scalar *factors, struct probe probe)
{
    view_scale(sequence, probe.image, 'L', factors);
    for (int64_t row = 0; probe.norms && factors && row < probe.image.rows; row++)
        probe.norms[row].re *= scalar_magnitude(factors[row]);
}

void probe_swap_rows(struct sequence *sequence, struct probe probe, const int32_t *pivots,
                     int64_t count, bool backwards)
{
    view_swap_rows(sequence, probe.image, pivots, count, backwards);
    if (probe.norms && pivots)
        scalars_swap(probe.norms, pivots, count, backwards);
}

/* A stable method leaves some tens of eps on most matrices, and up to a third of the order on one
 * whose errors all have one sign, such as a matrix of ones. The longer size of a tall matrix enters
 * only through sums, whose errors grow with its root. LAPACK's testers allow 30 times the order. */
double rounding_bound(struct view a)
{
    return type_epsilon(a.type) *
           (128 + (double)min64(a.rows, a.cols) + 4 * sqrt((double)max64(a.rows, a.cols)));
}

double norms_worst(const struct scalar *norms, int64_t count, double scale)
{
    double worst = 0;
    for (int64_t j = 0; norms && j < count; j++)
        worst = worst_ratio(worst, norms[j].re, scale);
    return worst;
}

static double norm_at(struct probe probe, int64_t row)
{
    return probe.norms ? probe.norms[row].re : 1;
}

void probe_require_equal(struct sequence *sequence, const char *what, struct probe found,
                         struct probe expected, double bound)
{
    view_add(sequence, found.image, 1, 'N', expected.image, -1);
    const struct scalar *errors = probe_norms(sequence, found.image);
    double worst = 0;
    for (int64_t row = 0; errors && row < found.image.rows; row++) {
        double norm = norm_at(found, row) + norm_at(expected, row);
        if (!isfinite(errors[row].re + norm))
            sequence->error = -EOVERFLOW;
        worst = worst_ratio(worst, errors[row].re, norm);
    }
    sequence_require(sequence, what, worst, bound);
}
