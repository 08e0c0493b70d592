/* The SVD of a square matrix, to which every other is reduced. */
#pragma once

#include "server/device/view.h"

/* A = left diag(values) right' */
struct square_svd {
    struct view left, values, right;
};

/* What the routine that was called owes its caller. */
enum svd_accuracy {
    SVD_NORMWISE, /* errors are rounding errors of the largest value */
    SVD_RELATIVE, /* the small values of a graded matrix are kept too */
};

/* Leaves A as it is. It computes the vectors in any case, since the check needs them. */
void square_svd_compute(struct sequence *sequence, struct view a, struct square_svd svd,
                        enum svd_accuracy accuracy);
