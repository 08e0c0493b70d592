/* The check of a Hermitian matrix's eigenvalues and vectors. */
#pragma once

#include "server/device/matrices.h"

struct spectrum {
    struct hermitian a;          /* as it was given */
    struct view vectors, values; /* in ascending order */
    /* If A is a congruence M' G M of the caller's matrix: M' times G's grading_probes. That shows
     * small scales which the congruence hides. Otherwise it has no rows. */
    struct view original_grading;
    double epsilon; /* of the caller's precision */
};

/* Random vectors, whose rows are weighted as the matrix is graded. */
struct view grading_probes(struct sequence *sequence, struct hermitian a);

/* Fails the sequence unless the vectors are orthonormal, their residuals are rounding errors of the
 * norm of A, and each value is accurate on a scale of its own. */
void spectrum_check(struct sequence *sequence, struct spectrum spectrum);
