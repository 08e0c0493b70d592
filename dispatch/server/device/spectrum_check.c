/* Checks eigenvalues for relative accuracy. Write A = S G S, where the grading S is diagonal and G
 * has no large element. The scale of an eigenpair (lambda, v) is max(||S v||^2, |lambda|): rounding
 * A's elements moves lambda by about eps times that. The code keeps square roots of scales, which
 * cannot underflow. */
#include "server/device/spectrum_check.h"

#include "server/device/residuals.h"

/* The error allowed in a cluster of eigenvalues, in units of eps times their scale. Equal
 * eigenvalues cannot be told from close ones whose vectors the solver has mixed. Graphs with hubs
 * and covariances of low rank reach a fiftieth of this bound. */
#define CLUSTER_BOUND 1e5

/* S(i, i) = max(sqrt(|A(i, i)|), ||A(i, :)|| / sqrt(largest row norm)). The first term shows the
 * grading of a definite matrix, and the second that of any other. */
struct view grading_probes(struct sequence *sequence, struct hermitian a)
{
    int64_t order = a.view.rows;
    struct probe start = probe_start(sequence, a.view.type, order);
    struct scalar *weights = probe_row_norms(sequence, probe_hermitian(sequence, a, start));
    const struct scalar *diagonal = view_values(sequence, view_diagonal(a.view));
    double largest = norms_worst(weights, order, 1);
    for (int64_t i = 0; diagonal && i < order; i++)
        weights[i].re = fmax(sqrt(fabs(diagonal[i].re)), weights[i].re / sqrt(largest));
    norms_raise_zeros(weights, order);
    return probe_vectors(sequence, a.view.type, order, weights);
}

/* The square root of each eigenpair's scale. ||S v|| is the lesser of its estimates from A's
 * grading and from the original grading. */
static struct scalar *roots_of_scales(struct sequence *sequence, struct spectrum spectrum,
                                      const struct scalar *values)
{
    struct view vectors = spectrum.vectors;
    struct scalar *roots = probe_norms(
        sequence, probe_product(sequence, 'C', vectors, grading_probes(sequence, spectrum.a)));
    const struct scalar *originals =
        spectrum.original_grading.rows
            ? probe_norms(sequence,
                          probe_product(sequence, 'C', vectors, spectrum.original_grading))
            : roots;
    for (int64_t j = 0; roots && originals && values && j < vectors.cols; j++)
        roots[j].re = fmax(fmin(roots[j].re, originals[j].re), sqrt(fabs(values[j].re)));
    return roots;
}

static const struct scalar *residuals_estimate(struct sequence *sequence, struct spectrum spectrum,
                                               const struct scalar *values, struct view probes)
{
    struct view product = view_make(sequence, probes.type, probes.rows, probes.cols);
    hermitian_multiply(sequence, product, 0, spectrum.a, probes);
    return residual_norms(sequence, (struct pairs){spectrum.vectors, spectrum.vectors, values},
                          probes, product);
}

/* The distance to the nearest other eigenvalue. */
static double gap_at(const struct scalar *values, int64_t order, int64_t j)
{
    return fmin(j > 0 ? values[j].re - values[j - 1].re : INFINITY,
                j + 1 < order ? values[j + 1].re - values[j].re : INFINITY);
}

/* V^H A V should be diagonal. Divide each off-diagonal element (i, j) by sqrt(scale_i scale_j), and
 * call the norm of column j of those the coupling c. Relative to its scale, eigenvalue j is then
 * off by at most min(c, c^2 / gap), where gap is the distance to the next eigenvalue over that
 * scale. The check requires c <= sqrt(eps), and min(c, c^2 / gap) <= CLUSTER_BOUND eps. */
static void small_values_check(struct sequence *sequence, struct spectrum spectrum,
                               const struct scalar *values)
{
    struct view vectors = spectrum.vectors;
    int64_t order = vectors.rows;
    const struct scalar *roots = roots_of_scales(sequence, spectrum, values);
    struct scalar *weights = sequence_allocate(sequence, order, sizeof *weights);
    for (int64_t j = 0; weights && roots && j < order; j++)
        weights[j].re = 1 / roots[j].re;
    struct view probes = probe_product(sequence, 'N', vectors,
                                       probe_vectors(sequence, vectors.type, order, weights));
    const struct scalar *norms = residuals_estimate(sequence, spectrum, values, probes);
    double worst = 0;
    double worst_change = 0;
    for (int64_t j = 0; norms && roots && values && j < order; j++) {
        double coupling = worst_ratio(0, norms[j].re, roots[j].re);
        double gap = gap_at(values, order, j) / roots[j].re / roots[j].re;
        worst = fmax(worst, coupling);
        worst_change = fmax(worst_change, fmin(coupling, coupling * coupling / gap));
    }
    sequence_require(sequence, "small eigenvalues", worst, sqrt(spectrum.epsilon));
    sequence_require(sequence, "close small eigenvalues", worst_change,
                     CLUSTER_BOUND * spectrum.epsilon);
}

void spectrum_check(struct sequence *sequence, struct spectrum spectrum)
{
    struct view vectors = spectrum.vectors;
    double bound = rounding_bound(vectors) / type_epsilon(vectors.type) * spectrum.epsilon;
    vectors_require_orthonormal(sequence, vectors, bound);
    const struct scalar *values = view_values(sequence, spectrum.values);
    double norm = values ? fmax(fabs(values[0].re), fabs(values[vectors.cols - 1].re)) : 0;
    const struct scalar *residuals = residuals_estimate(
        sequence, spectrum, values, probe_vectors(sequence, vectors.type, vectors.rows, NULL));
    sequence_require(sequence, "eigenvectors", norms_worst(residuals, vectors.cols, norm), bound);
    small_values_check(sequence, spectrum, values);
}
