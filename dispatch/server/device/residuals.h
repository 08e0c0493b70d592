/* Estimates of residuals and orthogonality, for eigenvectors and singular vectors. The functions
 * take square matrices, and return NULL in place of an array unless the sequence is live. */
#pragma once

#include "server/device/probe.h"

/* Fails the sequence unless each column of V^H V - I has a norm of at most `bound`. */
void vectors_require_orthonormal(struct sequence *sequence, struct view vectors, double bound);

/* Estimates ||diag(weights) v|| for each column v, or ||v|| if `weights` is NULL. */
struct scalar *vectors_weighted_norms(struct sequence *sequence, struct view vectors,
                                      const struct scalar *weights);

/* Given the norms of a matrix's columns, raises each zero to the least nonzero norm, since a zero
 * column has no scale of its own. Returns the largest norm. */
double norms_raise_zeros(struct scalar *norms, int64_t count);

/* Eigenpairs or singular triplets, which should satisfy A * from = to * diag(values). In a real
 * type, a complex value is one of a conjugate pair, whose two columns hold the vector's real and
 * imaginary parts, as in geev. */
struct pairs {
    struct view from, to;
    const struct scalar *values;
};

/* For each residual r_j = A from_j - values_j to_j, estimates ||M^H r_j||, given `probes` Y = M W
 * and `product` A^H Y. It uses r_j^H Y = from_j^H (A^H Y) - conj(values_j) to_j^H Y. With Y = W the
 * estimate is of ||r_j||. */
struct scalar *residual_norms(struct sequence *sequence, struct pairs pairs, struct view probes,
                              struct view product);
