/* The device does the products, and the host only takes norms of rows. */
#include "server/device/probe.h"

#include <errno.h>
#include <string.h>

#include "server/device/transfers.h"

/* The host handles this many rows at once. */
enum { PIECE_ROWS = 2048 };
_Static_assert(PIECE_ROWS * 4 * PROBE_COLUMNS * sizeof(struct scalar) <= DOWNLOAD_BUFFER_BYTES,
               "two probes fit");
_Static_assert((int)PROBE_COLUMNS == RANDOM_COLUMNS, "each probe has its random numbers");

static struct view rows_at(struct view view, int64_t first, int64_t most)
{
    return view_part(view, (struct block){first, 0, min64(most, view.rows - first), view.cols});
}

struct view probe_vectors(struct sequence *sequence, enum type type, int64_t rows,
                          const struct scalar *weights)
{
    struct view vectors = view_make(sequence, type, rows, PROBE_COLUMNS);
    view_upload_random(sequence, rows_at(vectors, 0, RANDOM_ROWS));
    for (int64_t made = RANDOM_ROWS; made < rows; made *= 2)
        view_copy(sequence, rows_at(vectors, made, made), 'N', vectors);
    /* In the dry run `weights` is always NULL, but the workspace for them must still be counted. */
    if (weights || !sequence->workspace.base)
        view_scale(sequence, vectors, 'L', weights);
    return vectors;
}

/* Adds a piece's terms to the estimates of its rows' norms. The other arguments are as for
 * magnitudes_add. */
static void norms_add(struct scalar *norms, struct view piece, const char *packed,
                      const char *subtracted)
{
    double sums[2 * PIECE_ROWS];
    bool is_complex = type_is_complex(piece.type);
    memset(sums, 0, 2 * (size_t)piece.rows * sizeof *sums);
    magnitudes_add(sums, piece, packed, subtracted);
    for (int64_t row = 0; row < piece.rows; row++)
        norms[row].re +=
            probe_norm_term(is_complex ? (struct scalar){sums[2 * row], sums[2 * row + 1]}
                                       : (struct scalar){sums[row]});
}

struct scalar *probe_norms(struct sequence *sequence, struct view image)
{
    struct scalar *norms = sequence_allocate(sequence, image.rows, sizeof *norms);
    for (int64_t first = 0; norms && first < image.rows; first += PIECE_ROWS) {
        struct view piece = rows_at(image, first, PIECE_ROWS);
        const char *packed = view_download(sequence, piece, 0);
        if (!transfers_await(sequence))
            return NULL;
        norms_add(norms + first, piece, packed, NULL);
    }
    return norms;
}

struct probe probe_start(struct sequence *sequence, enum type type, int64_t rows)
{
    return (struct probe){probe_vectors(sequence, type, rows, NULL)};
}

/* The image, and the further columns if the probe has them. */
static struct view columns_of(struct probe probe)
{
    return view_left(probe.image,
                     probe.factors > 1 && !probe.is_image_only ? 2 * PROBE_COLUMNS : PROBE_COLUMNS);
}

static struct view last_columns(struct view view)
{
    return view_part(view, (struct block){0, view.cols - PROBE_COLUMNS, view.rows, PROBE_COLUMNS});
}

struct scalar *probe_row_norms(struct sequence *sequence, struct probe probe)
{
    return probe_norms(sequence, last_columns(columns_of(probe)));
}

/* Multiplies each element, and the padding between the columns, by a random number of its own. That
 * keeps the next product from cancelling. Each `factor_index` starts elsewhere in the table. */
static void elements_randomize(struct sequence *sequence, struct view view, int factor_index)
{
    enum { SEGMENT = RANDOM_ROWS * RANDOM_COLUMNS / 2, FACTOR_SHIFT = 5003 };
    struct view weights =
        view_part(random_numbers(view.type),
                  (struct block){factor_index * FACTOR_SHIFT % SEGMENT, 0, SEGMENT, 1});
    struct view all = {view.type, view.matrix.ld * view.cols, 1, {view.matrix.data, SEGMENT}};
    for (int64_t first = 0; first < all.rows; first += SEGMENT)
        view_scale_by(sequence, rows_at(all, first, SEGMENT), 'L', weights);
}

/* The columns that the next factor multiplies: the image and, after the first factor, the further
 * columns, randomised. W itself is random already, and needs no further columns. */
static struct view operand_make(struct sequence *sequence, struct probe probe)
{
    if (!probe.factors || probe.is_image_only)
        return probe.image;
    struct view both = view_make(sequence, probe.image.type, probe.image.rows, 2 * PROBE_COLUMNS);
    view_copy(sequence, view_left(both, columns_of(probe).cols), 'N', columns_of(probe));
    if (probe.factors == 1)
        view_copy(sequence, last_columns(both), 'N', probe.image);
    elements_randomize(sequence, last_columns(both), probe.factors);
    return both;
}

static struct view product_make(struct sequence *sequence, char trans, struct view a,
                                struct view operand)
{
    return view_make(sequence, a.type, trans == 'N' ? a.rows : a.cols, operand.cols);
}

static struct probe probe_after(struct probe probe, struct view product)
{
    return (struct probe){view_left(product, PROBE_COLUMNS), probe.factors + 1,
                          probe.is_image_only};
}

struct view probe_product(struct sequence *sequence, char trans, struct view a, struct view probes)
{
    struct view product = product_make(sequence, trans, a, probes);
    view_multiply(sequence, product, trans, a, 'N', probes);
    return product;
}

struct probe probe_general(struct sequence *sequence, char trans, struct view a, struct probe probe)
{
    return probe_after(probe, probe_product(sequence, trans, a, operand_make(sequence, probe)));
}

struct probe probe_triangle(struct sequence *sequence, char trans, struct triangle a,
                            struct probe probe)
{
    struct view operand = operand_make(sequence, probe);
    struct view product = product_make(sequence, trans, a.view, operand);
    trapezoid_multiply(sequence, product, trans, a, operand);
    return probe_after(probe, product);
}

struct probe probe_hermitian(struct sequence *sequence, struct hermitian a, struct probe probe)
{
    struct view operand = operand_make(sequence, probe);
    struct view product = product_make(sequence, 'N', a.view, operand);
    hermitian_multiply(sequence, product, 0, a, operand);
    return probe_after(probe, product);
}

void probe_scale(struct sequence *sequence, const struct scalar *factors, struct probe probe)
{
    view_scale(sequence, columns_of(probe), 'L', factors);
}

void probe_swap_rows(struct sequence *sequence, struct probe probe, const int32_t *pivots,
                     int64_t count, bool backwards)
{
    view_swap_rows(sequence, columns_of(probe), pivots, count, backwards);
}

/* A backward stable method leaves some tens of eps on most matrices, and up to a third of the order
 * times eps on a matrix whose errors all have one sign, such as a matrix of ones. The longer
 * dimension enters only through sums, whose errors grow with its square root. LAPACK's testers
 * allow 30 times the order. */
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

/* Adds the probe's row norms without cancellation to `norms`. `packed` holds these rows of all the
 * probe's columns. */
static void probe_norms_add(struct scalar *norms, struct probe probe, struct view piece,
                            const char *packed)
{
    int64_t image_bytes = piece.rows * PROBE_COLUMNS * type_bytes(piece.type);
    if (probe.factors && !probe.is_image_only)
        norms_add(norms, piece, packed + (probe.factors > 1 ? image_bytes : 0), NULL);
    for (int64_t row = 0; !probe.factors && row < piece.rows; row++)
        norms[row].re += 1;
}

/* Returns the largest ||found_i - expected_i|| / (||found_i|| + ||expected_i||) over the rows i. */
static double probes_compare(struct sequence *sequence, struct probe found, struct probe expected)
{
    struct scalar *errors = sequence_scratch(sequence);
    double worst = 0;
    for (int64_t first = 0; errors && first < found.image.rows; first += PIECE_ROWS) {
        struct view piece = rows_at(found.image, first, PIECE_ROWS);
        const char *one = view_download(sequence, rows_at(columns_of(found), first, PIECE_ROWS), 0);
        const char *other = view_download(
            sequence, rows_at(columns_of(expected), first, PIECE_ROWS), DOWNLOAD_BUFFER_BYTES / 2);
        if (!transfers_await(sequence))
            break;
        struct scalar *norms = errors + piece.rows;
        memset(errors, 0, 2 * (size_t)piece.rows * sizeof *errors);
        norms_add(errors, piece, one, other);
        probe_norms_add(norms, found, piece, one);
        probe_norms_add(norms, expected, piece, other);
        for (int64_t row = 0; row < piece.rows; row++) {
            if (!isfinite(errors[row].re + norms[row].re))
                sequence->error = -EOVERFLOW;
            worst = worst_ratio(worst, errors[row].re, norms[row].re);
        }
    }
    return worst;
}

void probe_require_equal(struct sequence *sequence, const char *what, struct probe found,
                         struct probe expected, double bound)
{
    sequence_require(sequence, what, probes_compare(sequence, found, expected), bound);
}

bool probes_agree(struct sequence *sequence, struct probe found, struct probe expected,
                  double bound)
{
    return probes_compare(sequence, found, expected) <= bound && sequence_is_live(sequence);
}
