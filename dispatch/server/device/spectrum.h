/* The whole Hermitian eigenproblem, to which ranges and generalised problems are reduced. */
#pragma once

#include "server/device/spectrum_check.h"

/* Gives the eigenvalues in ascending order, and overwrites the matrix with their vectors. It does
 * so even where only values are wanted: the check needs the vectors, which add a tenth to the time.
 * The last argument is as in struct spectrum. */
void spectrum_compute(struct sequence *sequence, struct hermitian a, struct view values,
                      struct view original_grading);
