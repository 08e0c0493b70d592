/* The SVD of a square matrix, to which every other is reduced. */
#pragma once

#include "server/device/view.h"

/* A = left diag(values) right^H */
struct square_svd {
    struct view left, values, right;
};

/* The accuracy that the called LAPACK routine provides. */
enum svd_accuracy {
    SVD_NORMWISE, /* each value's error is about eps times the largest value */
    SVD_RELATIVE, /* a graded matrix's small values have high relative accuracy too */
};

/* Computes and checks the SVD, without overwriting `a`. It always computes the vectors, since the
 * check needs them. */
void square_svd_compute(struct sequence *sequence, struct view a, struct square_svd svd,
                        enum svd_accuracy accuracy);
