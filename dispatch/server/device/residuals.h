/* What the checks of eigenvectors and singular vectors share. Each takes square matrices, and gives
 * NULL in place of an array unless the sequence is live. */
#pragma once

#include "server/device/probe.h"

/* Fails the sequence unless each column of V'V - I has a norm within the bound. */
void vectors_require_orthonormal(struct sequence *sequence, struct view vectors, double bound);

/* For each vector v, the norm of diag(weights) v, or without weights of v. */
struct scalar *vectors_weighted_norms(struct sequence *sequence, struct view vectors,
                                      const struct scalar *weights);

/* Takes the norms of a matrix's columns, and returns the largest. A zero column has no scale of its
 * own, so it gets that of the least other one. */
double norms_raise_zeros(struct scalar *norms, int64_t count);

/* The claim that A `from` = `to` diag(values). In a real type, a complex value stands for one of a
 * conjugate pair, whose two columns hold a real and an imaginary part, as in geev. */
struct pairs {
    struct view from, to;
    const struct scalar *values;
};

/* Estimates for each residual r = A from - value to the norm of M' r, given the probes Y = M W and
 * their product A' Y. With plain random vectors for Y, that is the norm of r. */
struct scalar *residual_norms(struct sequence *sequence, struct pairs pairs, struct view probes,
                              struct view product);
