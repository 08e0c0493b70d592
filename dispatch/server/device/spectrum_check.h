/* The check of a Hermitian matrix's eigenvalues and vectors. */
#pragma once

#include "server/device/matrices.h"

struct spectrum {
    struct hermitian a;          /* as it was given */
    struct view vectors, values; /* in ascending order */
    double epsilon;              /* of the caller's precision */
};

/* Fails the sequence unless the vectors are orthonormal, their residuals are rounding errors of the
 * norm of A, and each value is accurate on a scale of its own. */
void spectrum_check(struct sequence *sequence, struct spectrum spectrum);
