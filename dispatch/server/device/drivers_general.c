/* geev. The device balances the matrix and runs the QR iteration, as LAPACK does. So the result is
 * held to the normwise backward error that this promises: for each eigenpair,
 *   ||A v - lambda v|| <= rounding_bound(A) ||A||_F. */
#include "server/device/drivers_general.h"

#include "server/device/residuals.h"

/* Returns the eigenvalues as complex numbers. For a real matrix the kernel gives all real parts,
 * and then all imaginary parts. */
static const struct scalar *eigenvalues_fetch(struct sequence *sequence, struct view both,
                                              int64_t order)
{
    bool is_complex = type_is_complex(both.type);
    struct scalar *values = view_values(sequence, view_top(both, is_complex ? order : 2 * order));
    for (int64_t j = 0; values && !is_complex && j < order; j++)
        values[j].im = values[order + j].re;
    return values;
}

/* Requires |sum of eigenvalues - trace(A)| <= rounding_bound(A) ||A||_F. Residuals alone would not
 * show an eigenpair that came twice, in place of another. */
static void trace_check(struct sequence *sequence, const struct scalar *diagonal,
                        struct pairs pairs, double norm)
{
    struct scalar error = {0};
    for (int64_t j = 0; pairs.values && j < pairs.from.cols; j++) {
        error.re += pairs.values[j].re - diagonal[j].re;
        error.im += pairs.values[j].im - diagonal[j].im;
    }
    sequence_require(sequence, "the sum of the eigenvalues",
                     worst_ratio(0, scalar_magnitude(error), norm), rounding_bound(pairs.from));
}

/* Requires 1/10 <= ||v|| <= 10 for each eigenvector, since a zero vector has a small residual too.
 * The norms are only estimates, so the bound cannot be tight. */
static void lengths_check(struct sequence *sequence, struct pairs pairs)
{
    const struct scalar *norms = vectors_weighted_norms(sequence, pairs.from, NULL);
    int64_t count = pairs.from.cols;
    double worst = 0;
    for (int64_t j = 0; norms && pairs.values && j < count; j++) {
        double im = type_is_complex(pairs.from.type) ? 0 : pairs.values[j].im;
        double length = norms[j].re + (im > 0 && j + 1 < count ? norms[j + 1].re : 0);
        if (im >= 0)
            worst = worst_ratio(worst_ratio(worst, length, 1), 1, length);
    }
    sequence_require(sequence, "the lengths of eigenvectors", worst, 10);
}

/* The check needs the vectors, so they are computed even where only values are wanted. */
void geev_drive(struct sequence *sequence, struct call *call)
{
    int64_t order = call->m;
    struct view a = view_of(call, OPERAND_A);
    struct view values = view_make(sequence, a.type, 2 * order, 1);
    struct view vectors =
        call->job == 'V' ? view_of(call, OPERAND_C) : view_make(sequence, a.type, order, order);
    struct probe start = probe_start(sequence, a.type, order);
    struct probe product = probe_general(sequence, 'C', a, start);
    const struct scalar *diagonal = view_values(sequence, view_diagonal(a));
    double norm = 0;
    const struct scalar *norms = probe_row_norms(sequence, product);
    for (int64_t j = 0; norms && j < order; j++)
        norm = hypot(norm, norms[j].re);

    struct call kernel = *call;
    kernel.job = 'V';
    kernel.matrix[OPERAND_B] = values.matrix;
    kernel.matrix[OPERAND_C] = vectors.matrix;
    sequence_run(sequence, kernel);

    struct pairs pairs = {vectors, vectors, eigenvalues_fetch(sequence, values, order)};
    const struct scalar *residuals = residual_norms(sequence, pairs, start.image, product.image);
    sequence_require(sequence, "eigenvectors", norms_worst(residuals, order, norm),
                     rounding_bound(a));
    trace_check(sequence, diagonal, pairs, norm);
    lengths_check(sequence, pairs);
    view_copy(sequence, view_of(call, OPERAND_B), 'N', values);
    view_copy(sequence, view_of(call, OPERAND_D), 'N',
              view_part(values, (struct block){order, 0, order, 1}));
}
