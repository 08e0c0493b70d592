/* The whole Hermitian eigenproblem, to which ranges and generalised problems are reduced. */
#pragma once

#include "server/device/spectrum_check.h"

/* Writes the eigenvalues in ascending order, and overwrites the matrix with their vectors. It
 * computes vectors even if only values are wanted: the check needs them, and they add a tenth to
 * the time. `original_grading` is as in struct spectrum. */
void spectrum_compute(struct sequence *sequence, struct hermitian a, struct view values,
                      struct view original_grading);
