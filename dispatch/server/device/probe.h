/* Freivalds' check: to test A B = C, compare A (B W) with C W for a few random vectors W, the
 * probes. That costs one pass over each factor, and needs no copy of an input that is overwritten.
 * W is always the same, so a verdict depends on the call's input alone.
 *
 * W also sketches norms: each element in row i of M W has the standard deviation ||M(i, :)||. So
 * each multiplication can estimate, row by row, how large its rounding errors may be, as a running
 * error analysis does. */
#pragma once

#include <math.h>

#include "server/device/matrices.h"

/* The number of random vectors. With 16, an estimated norm is hardly ever under a third of the true
 * norm, or over twice it. */
enum { PROBE_COLUMNS = 16 };

/* A product M_k ... M_1 W, built up one factor at a time. */
struct probe {
    struct view image; /* the random vectors, times the factors so far */
    /* k, the number of factors so far. From two on, PROBE_COLUMNS further columns follow the image
     * in memory. Their elements are multiplied by new random numbers between factors, so their row
     * norms estimate what the image's would be without cancellation. Rounding errors scale with
     * those norms. */
    int factors;
    /* The probe never gets the further columns, and adds nothing to a comparison's tolerance. */
    bool is_image_only;
};

/* diag(weights) W, or W if `weights` is NULL, in the workspace. */
struct view probe_vectors(struct sequence *sequence, enum type type, int64_t rows,
                          const struct scalar *weights);

/* Returns the product op(a) * probes, in the workspace. */
struct view probe_product(struct sequence *sequence, char trans, struct view a, struct view probes);

/* One element's term in the estimate of its row's norm, which is 1.25 times the row's mean
 * magnitude: a normal variable's mean magnitude is 0.8 of its standard deviation. Magnitudes are
 * summed, since squares could underflow. */
static inline double probe_norm_term(struct scalar element)
{
    return scalar_magnitude(element) * (1.25 / PROBE_COLUMNS);
}

/* Given image = M W, estimates the norm of each row of M. NULL unless the sequence is live. */
struct scalar *probe_norms(struct sequence *sequence, struct view image);

/* For a probe with at least one factor: the norm that each row of the factors' product would have
 * without cancellation. */
struct scalar *probe_row_norms(struct sequence *sequence, struct probe probe);

/* W, as a probe without factors. */
struct probe probe_start(struct sequence *sequence, enum type type, int64_t rows);

/* Each returns op(a) times the probe, as a new probe in the workspace. */
struct probe probe_general(struct sequence *sequence, char trans, struct view a,
                           struct probe probe);
struct probe probe_triangle(struct sequence *sequence, char trans, struct triangle a,
                            struct probe probe);
struct probe probe_hermitian(struct sequence *sequence, struct hermitian a, struct probe probe);

/* Scale or swap the probe's rows in place. probe_swap_rows takes pivots as view_swap_rows does. */
void probe_scale(struct sequence *sequence, const struct scalar *factors, struct probe probe);
void probe_swap_rows(struct sequence *sequence, struct probe probe, const int32_t *pivots,
                     int64_t count, bool backwards);

/* The relative error that the checks allow in a result computed from this m by n matrix:
 *   eps (128 + min(m, n) + 4 sqrt(max(m, n))) */
double rounding_bound(struct view a);

/* The larger of `worst` and error / scale. NaN counts as infinite, and 0 / 0 as 0. */
static inline double worst_ratio(double worst, double error, double scale)
{
    double ratio = error == 0 ? 0 : error / scale;
    return isnan(ratio) ? INFINITY : fmax(worst, ratio);
}

/* The largest norms[j] / scale. */
double norms_worst(const struct scalar *norms, int64_t count, double scale);

/* Fails the sequence unless, for each row i of the two products,
 *   ||found_i - expected_i|| <= bound (||found_i|| + ||expected_i||),
 * where the norms on the right are those without cancellation. */
void probe_require_equal(struct sequence *sequence, const char *what, struct probe found,
                         struct probe expected, double bound);

/* Returns whether probe_require_equal's test holds, without failing the sequence if it does not.
 * With `is_image_only` the test is stricter, and costs less. */
bool probes_agree(struct sequence *sequence, struct probe found, struct probe expected,
                  double bound);
