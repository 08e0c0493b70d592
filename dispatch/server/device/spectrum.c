/* The device's syevd uses divide and conquer, so each eigenvalue has an absolute error of about eps
 * ||A||. LAPACK's QR iteration and bisection often get the small eigenvalues of a graded matrix to
 * high relative accuracy too. So each eigenvalue is replaced by its vector's Rayleigh quotient v^H
 * A v, whose error is quadratic in the vector's. A result in single precision that fails its check
 * is computed again in double. */
#include "server/device/spectrum.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"

/* A correction is applied only if it exceeds this many times eps |lambda|. A smaller one would only
 * reorder equal eigenvalues. */
#define LEAST_CORRECTION 8

/* Rayleigh quotients are the diagonal of a product, which is formed in blocks of this order. */
enum { QUOTIENT_BLOCK = 512 };

struct eigenvalue {
    double value;
    int64_t column;
};

/* Returns v^H (A v - lambda v) for each eigenpair: its Rayleigh quotient minus lambda. */
static struct scalar *corrections_compute(struct sequence *sequence, struct spectrum spectrum,
                                          const struct scalar *values)
{
    int64_t used_bytes = sequence->used_bytes;
    int64_t order = spectrum.vectors.rows;
    int64_t most = min64(order, QUOTIENT_BLOCK);
    struct view residuals = view_make(sequence, spectrum.vectors.type, order, order);
    struct view buffer = view_make(sequence, spectrum.vectors.type, most, most);
    struct scalar *corrections = sequence_allocate(sequence, order, sizeof *corrections);
    view_copy(sequence, residuals, 'N', spectrum.vectors);
    view_scale(sequence, residuals, 'R', values);
    hermitian_multiply(sequence, residuals, -1, spectrum.a, spectrum.vectors);
    for (int64_t first = 0; first < order; first += most) {
        struct block columns = {0, first, order, min64(most, order - first)};
        struct view product = view_top(view_left(buffer, columns.cols), columns.cols);
        view_multiply(sequence, product, 'C', view_part(spectrum.vectors, columns), 'N',
                      view_part(residuals, columns));
        if (corrections)
            view_fetch(sequence, view_diagonal(product), corrections + first);
    }
    sequence->used_bytes = used_bytes;
    return corrections;
}

/* Returns the corrected eigenvalues, each with its vector's column. NULL unless the sequence is
 * live. */
static struct eigenvalue *eigenvalues_refine(struct sequence *sequence, struct spectrum spectrum)
{
    int64_t order = spectrum.vectors.rows;
    const struct scalar *values = view_values(sequence, spectrum.values);
    const struct scalar *corrections = corrections_compute(sequence, spectrum, values);
    struct eigenvalue *refined = sequence_allocate(sequence, order, sizeof *refined);
    for (int64_t j = 0; refined && j < order; j++) {
        double least = LEAST_CORRECTION * spectrum.epsilon * fabs(values[j].re);
        refined[j] = (struct eigenvalue){
            values[j].re + (fabs(corrections[j].re) > least ? corrections[j].re : 0), j};
    }
    return refined;
}

static int eigenvalue_compare(const void *one, const void *other)
{
    const struct eigenvalue *a = one;
    const struct eigenvalue *b = other;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

/* Sorts the eigenpairs by value, and stores the values. Corrections can change the order, and
 * cuSOLVER's own is not always ascending. */
static void pairs_sort(struct sequence *sequence, struct spectrum spectrum,
                       struct eigenvalue *eigenvalues)
{
    int64_t used_bytes = sequence->used_bytes;
    int64_t order = spectrum.vectors.rows;
    struct view unsorted = view_make(sequence, spectrum.vectors.type, order, order);
    struct scalar *values = sequence_allocate(sequence, order, sizeof *values);
    view_copy(sequence, unsorted, 'N', spectrum.vectors);
    if (values)
        qsort(eigenvalues, (size_t)order, sizeof *eigenvalues, eigenvalue_compare);
    for (int64_t j = 0; values && j < order; j++) {
        values[j].re = eigenvalues[j].value;
        if (eigenvalues[j].column != j)
            view_copy(sequence, view_part(spectrum.vectors, (struct block){0, j, order, 1}), 'N',
                      view_part(unsorted, (struct block){0, eigenvalues[j].column, order, 1}));
    }
    view_store(sequence, spectrum.values, values);
    sequence->used_bytes = used_bytes;
}

/* Solves, refines, sorts and checks. On entry spectrum.vectors holds a copy of the matrix. */
static void spectrum_try(struct sequence *sequence, struct spectrum spectrum)
{
    int64_t used_bytes = sequence->used_bytes;
    int64_t order = spectrum.vectors.rows;
    sequence_run(sequence,
                 (struct call){OP_HEEVD, spectrum.vectors.type, .uplo = spectrum.a.uplo, .job = 'V',
                               .m = order, .n = order, .k = order,
                               .matrix = {spectrum.vectors.matrix, spectrum.values.matrix}});
    pairs_sort(sequence, spectrum, eigenvalues_refine(sequence, spectrum));
    spectrum_check(sequence, spectrum);
    sequence->used_bytes = used_bytes;
}

/* Repeats a single-precision problem in double. That takes twice the memory, so it counts towards
 * `wanted_bytes` and not `peak_bytes`. A call that is granted too little for it fails with -ERANGE,
 * as inaccurate. */
static void spectrum_try_in_double(struct sequence *sequence, struct spectrum single)
{
    int64_t peak_bytes = sequence->peak_bytes;
    int64_t order = single.vectors.rows;
    enum type type = type_is_complex(single.vectors.type) ? C64 : F64;
    struct spectrum wide = single;
    wide.a.view = view_make(sequence, type, order, order);
    wide.vectors = view_make(sequence, type, order, order);
    wide.values = view_make(sequence, F64, order, 1);
    struct view grading = single.original_grading;
    wide.original_grading = view_make(sequence, type, grading.rows, grading.cols);
    if (grading.rows)
        view_convert(sequence, wide.original_grading, grading);
    view_convert(sequence, wide.a.view, single.a.view);
    view_copy(sequence, wide.vectors, 'N', wide.a.view);
    spectrum_try(sequence, wide);
    view_convert(sequence, single.vectors, wide.vectors);
    view_convert(sequence, single.values, wide.values);
    sequence->wanted_bytes = sequence->peak_bytes;
    sequence->peak_bytes = peak_bytes;
    if (sequence->error == -ENOMEM || sequence->error == -E2BIG)
        sequence->error = sequence->workspace.base ? -ERANGE : 0;
}

void spectrum_compute(struct sequence *sequence, struct hermitian a, struct view values,
                      struct view original_grading)
{
    int64_t used_bytes = sequence->used_bytes;
    struct view original = view_make(sequence, a.view.type, a.view.rows, a.view.rows);
    struct spectrum spectrum = {
        {original, a.uplo}, a.view, values, original_grading, type_epsilon(original.type)};
    view_copy(sequence, original, 'N', a.view);
    if (!sequence->error) {
        spectrum_try(sequence, spectrum);
        if (type_is_single(original.type) && sequence_retries(sequence))
            spectrum_try_in_double(sequence, spectrum);
    }
    sequence->used_bytes = used_bytes;
}
