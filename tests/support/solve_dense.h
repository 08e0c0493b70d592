/* Small matrices in long double, for reference results that are more accurate than LAPACK's. */
#pragma once

#include <complex.h>
#include <stdbool.h>

typedef long double complex precise;

struct dense {
    int rows, cols;
    precise *elements;
};

static inline precise *dense_at(struct dense a, int row, int col)
{
    return &a.elements[(long)col * a.rows + row];
}

/* A matrix of zeros. It lasts until dense_free_all, as does every result below. */
struct dense dense_make(int rows, int cols);
void dense_free_all(void);

struct dense dense_identity(int order);

/* The top left corner. */
struct dense dense_corner(struct dense a, int rows, int cols);
struct dense dense_adjoint(struct dense a);
struct dense dense_magnitudes(struct dense a);
struct dense dense_product(struct dense a, struct dense b);

/* a + weight b */
struct dense dense_sum(struct dense a, long double weight, struct dense b);

long double dense_column_norm(struct dense a, int col);

/* The lower factor. */
struct dense dense_cholesky(struct dense a);
struct dense dense_lower_inverse(struct dense lower);

/* A * right = left * diag(values), with the values in one column, ascending. It is computed by
 * Jacobi's method, which gets the small values of a graded matrix to high relative accuracy. */
struct decomposition {
    struct dense left, values, right;
};

struct decomposition dense_eigenpairs(struct dense hermitian);

/* One-sided Jacobi SVD, for a matrix with at least as many rows as columns. */
struct decomposition dense_svd(struct dense a);
