/* The residuals are never formed: only their products with a few probes are. */
#include "server/device/residuals.h"

void vectors_require_orthonormal(struct sequence *sequence, struct view vectors, double bound)
{
    int64_t used_bytes = sequence->used_bytes;
    struct view probes = probe_vectors(sequence, vectors.type, vectors.cols, NULL);
    struct view errors =
        probe_product(sequence, 'C', vectors, probe_product(sequence, 'N', vectors, probes));
    view_add(sequence, errors, 1, 'N', probes, -1);
    sequence_require(sequence, "orthogonality",
                     norms_worst(probe_norms(sequence, errors), vectors.cols, 1), bound);
    sequence->used_bytes = used_bytes;
}

struct scalar *vectors_weighted_norms(struct sequence *sequence, struct view vectors,
                                      const struct scalar *weights)
{
    int64_t used_bytes = sequence->used_bytes;
    struct view probes = probe_vectors(sequence, vectors.type, vectors.rows, weights);
    struct scalar *norms = probe_norms(sequence, probe_product(sequence, 'C', vectors, probes));
    sequence->used_bytes = used_bytes;
    return norms;
}

double norms_raise_zeros(struct scalar *norms, int64_t count)
{
    double least = INFINITY;
    double largest = 0;
    for (int64_t i = 0; norms && i < count; i++) {
        least = norms[i].re > 0 ? fmin(least, norms[i].re) : least;
        largest = fmax(largest, norms[i].re);
    }
    for (int64_t i = 0; norms && i < count; i++)
        norms[i].re = fmax(norms[i].re, fmin(least, largest));
    return largest;
}

/* Given column = V^H y, returns v^H y for the vector v of value j. In a real type, v may be made of
 * two columns of V. */
static struct scalar product_at(const struct pairs *pairs, const struct scalar *column, int64_t j)
{
    double im = type_is_complex(pairs->from.type) ? 0 : pairs->values[j].im;
    if (im > 0 && j + 1 < pairs->from.cols)
        return (struct scalar){column[j].re, -column[j + 1].re};
    if (im < 0 && j > 0)
        return (struct scalar){column[j - 1].re, column[j].re};
    return column[j];
}

struct scalar *residual_norms(struct sequence *sequence, struct pairs pairs, struct view probes,
                              struct view product)
{
    int64_t used_bytes = sequence->used_bytes;
    int64_t count = pairs.from.cols;
    struct view of_product = probe_product(sequence, 'C', pairs.from, product);
    struct view of_probes = probe_product(sequence, 'C', pairs.to, probes);
    const struct scalar *images = view_values(sequence, of_product);
    const struct scalar *plain = view_values(sequence, of_probes);
    struct scalar *norms = sequence_allocate(sequence, count, sizeof *norms);
    for (int64_t at = 0; norms && at < count * PROBE_COLUMNS; at += count) {
        for (int64_t j = 0; j < count; j++) {
            /* x - conj(value) y */
            struct scalar x = product_at(&pairs, images + at, j);
            struct scalar y = product_at(&pairs, plain + at, j);
            struct scalar value = pairs.values[j];
            norms[j].re +=
                probe_norm_term((struct scalar){x.re - value.re * y.re - value.im * y.im,
                                                x.im - value.re * y.im + value.im * y.re});
        }
    }
    sequence->used_bytes = used_bytes;
    return norms;
}
