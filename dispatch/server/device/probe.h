/* Freivalds' check: two products of matrices are equal if they do the same to a few random vectors,
 * the probes. That costs one pass over each factor, and no copy of an input that is overwritten.
 * The vectors are always the same, so a verdict depends on the call's input alone.
 *
 * A row of M W, for random W, also has about the norm of that row of M. So each multiplication can
 * estimate how large its rounding errors may be, row by row, as a running error analysis does. */
#pragma once

#include <math.h>

#include "server/device/matrices.h"

/* With 16, an estimated norm is hardly ever under a third of the true one, or over twice it. */
enum { PROBE_COLUMNS = 16 };

struct probe {
    struct view image; /* the random vectors, times the factors so far */
    /* How many matrices have multiplied it. From two on, PROBE_COLUMNS further columns follow the
     * image in memory. Their elements get new random weights after each factor, so their row norms
     * estimate what the image's would be if no sum had cancelled. */
    int factors;
    /* It never has those columns, and so adds nothing to a comparison's tolerance. */
    bool is_image_only;
};

/* Random vectors, each of whose rows is multiplied by its weight, if there are any. */
struct view probe_vectors(struct sequence *sequence, enum type type, int64_t rows,
                          const struct scalar *weights);

/* op(a) probes, in the workspace. */
struct view probe_product(struct sequence *sequence, char trans, struct view a, struct view probes);

/* What one element adds to the estimate of its row's norm. Magnitudes are added, since squares
 * could underflow, and a normal number's mean magnitude is 0.8 of its standard deviation. */
static inline double probe_norm_term(struct scalar element)
{
    return scalar_magnitude(element) * (1.25 / PROBE_COLUMNS);
}

/* For a matrix times random vectors: the norms of that matrix's rows. NULL unless it is live. */
struct scalar *probe_norms(struct sequence *sequence, struct view image);

/* For a probe with a factor: the norm that each row would have if no sum had cancelled. */
struct scalar *probe_row_norms(struct sequence *sequence, struct probe probe);

struct probe probe_start(struct sequence *sequence, enum type type, int64_t rows);

/* Each multiplies a probe from the left, and gives a new one in the workspace. */
struct probe probe_general(struct sequence *sequence, char trans, struct view a,
                           struct probe probe);
struct probe probe_triangle(struct sequence *sequence, char trans, struct triangle a,
                            struct probe probe);
struct probe probe_hermitian(struct sequence *sequence, struct hermitian a, struct probe probe);

/* These two work in place. The second takes its arguments as view_swap_rows does. */
void probe_scale(struct sequence *sequence, const struct scalar *factors, struct probe probe);
void probe_swap_rows(struct sequence *sequence, struct probe probe, const int32_t *pivots,
                     int64_t count, bool backwards);

/* The relative error that rounding may leave in a result that is computed from this matrix. */
double rounding_bound(struct view a);

/* The larger of `worst` and error / scale. NaN counts as infinite, and 0 / 0 as 0. */
static inline double worst_ratio(double worst, double error, double scale)
{
    double ratio = error == 0 ? 0 : error / scale;
    return isnan(ratio) ? INFINITY : fmax(worst, ratio);
}

/* The largest of these norms, as a share of `scale`. */
double norms_worst(const struct scalar *norms, int64_t count, double scale);

/* Fails the sequence unless each row of the two differs by at most `bound` times their norms. */
void probe_require_equal(struct sequence *sequence, const char *what, struct probe found,
                         struct probe expected, double bound);

/* The same test, without a verdict. With `is_image_only` it is stricter, and costs less. */
bool probes_agree(struct sequence *sequence, struct probe found, struct probe expected,
                  double bound);
