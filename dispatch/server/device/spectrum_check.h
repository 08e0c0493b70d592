/* The check of a Hermitian matrix's eigenvalues and vectors. */
#pragma once

#include "server/device/matrices.h"

struct spectrum {
    struct hermitian a;          /* a copy of the input */
    struct view vectors, values; /* in ascending order */
    /* If A = M^H G M is a congruence of the caller's matrix G, this is M^H grading_probes(G). It
     * shows the small scales of G that the congruence hides. Otherwise it has no rows. */
    struct view original_grading;
    double epsilon; /* of the caller's precision */
};

/* Returns S W, where the diagonal matrix S is the grading of `a`, as spectrum_check.c defines
 * it. */
struct view grading_probes(struct sequence *sequence, struct hermitian a);

/* Fails the sequence unless, with tol = rounding_bound(A) at the caller's precision, each column of
 * V^H V - I has a norm of at most tol, each ||A v - lambda v|| <= tol ||A||, and each eigenvalue is
 * accurate relative to its own scale. */
void spectrum_check(struct sequence *sequence, struct spectrum spectrum);
