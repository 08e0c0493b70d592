/* Textbook algorithms, with no regard for speed. */
#include "tests/support/solve_dense.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_SWEEPS = 60 };

static struct allocation {
    struct allocation *next;
    precise elements[];
} * allocations;

struct dense dense_make(int rows, int cols)
{
    struct allocation *made =
        calloc(1, sizeof *made + (size_t)rows * (size_t)cols * sizeof(precise));
    if (!made)
        abort();
    made->next = allocations;
    allocations = made;
    return (struct dense){rows, cols, made->elements};
}

void dense_free_all(void)
{
    for (struct allocation *first; (first = allocations); free(first))
        allocations = first->next;
}

struct dense dense_identity(int order)
{
    struct dense identity = dense_make(order, order);
    for (int i = 0; i < order; i++)
        *dense_at(identity, i, i) = 1;
    return identity;
}

struct dense dense_corner(struct dense a, int rows, int cols)
{
    struct dense corner = dense_make(rows, cols);
    for (int col = 0; col < cols; col++)
        for (int row = 0; row < rows; row++)
            *dense_at(corner, row, col) = *dense_at(a, row, col);
    return corner;
}

struct dense dense_adjoint(struct dense a)
{
    struct dense adjoint = dense_make(a.cols, a.rows);
    for (int col = 0; col < a.cols; col++)
        for (int row = 0; row < a.rows; row++)
            *dense_at(adjoint, col, row) = conjl(*dense_at(a, row, col));
    return adjoint;
}

static long double square_of(precise x)
{
    return creall(x) * creall(x) + cimagl(x) * cimagl(x);
}

struct dense dense_magnitudes(struct dense a)
{
    struct dense magnitudes = dense_make(a.rows, a.cols);
    for (int i = 0; i < a.rows * a.cols; i++)
        magnitudes.elements[i] = sqrtl(square_of(a.elements[i]));
    return magnitudes;
}

struct dense dense_product(struct dense a, struct dense b)
{
    struct dense c = dense_make(a.rows, b.cols);
    for (int col = 0; col < b.cols; col++) {
        for (int row = 0; row < a.rows; row++) {
            precise sum = 0;
            for (int i = 0; i < a.cols; i++)
                sum += *dense_at(a, row, i) * *dense_at(b, i, col);
            *dense_at(c, row, col) = sum;
        }
    }
    return c;
}

struct dense dense_sum(struct dense a, long double weight, struct dense b)
{
    struct dense sum = dense_make(a.rows, a.cols);
    for (int i = 0; i < a.rows * a.cols; i++)
        sum.elements[i] = a.elements[i] + weight * b.elements[i];
    return sum;
}

static precise columns_dot(struct dense a, int one, int other)
{
    precise sum = 0;
    for (int row = 0; row < a.rows; row++)
        sum += conjl(*dense_at(a, row, one)) * *dense_at(a, row, other);
    return sum;
}

long double dense_column_norm(struct dense a, int col)
{
    return sqrtl(creall(columns_dot(a, col, col)));
}

struct dense dense_cholesky(struct dense a)
{
    struct dense l = dense_make(a.rows, a.rows);
    for (int col = 0; col < a.rows; col++) {
        for (int row = col; row < a.rows; row++) {
            precise rest = *dense_at(a, row, col);
            for (int i = 0; i < col; i++)
                rest -= *dense_at(l, row, i) * conjl(*dense_at(l, col, i));
            *dense_at(l, row, col) =
                row == col ? sqrtl(creall(rest)) : rest / creall(*dense_at(l, col, col));
        }
    }
    return l;
}

struct dense dense_lower_inverse(struct dense lower)
{
    struct dense x = dense_identity(lower.rows);
    for (int col = 0; col < x.cols; col++) {
        for (int row = col; row < x.rows; row++) {
            for (int i = col; i < row; i++)
                *dense_at(x, row, col) -= *dense_at(lower, row, i) * *dense_at(x, i, col);
            *dense_at(x, row, col) /= *dense_at(lower, row, row);
        }
    }
    return x;
}

/* The Jacobi rotation that diagonalises [first, coupling; conj(coupling), second]. The diagonal
 * becomes first - shift and second + shift. A sine of 0 says that no rotation is needed. */
struct rotation {
    long double cosine, shift;
    precise sine;
};

static struct rotation rotation_find(long double first, long double second, precise coupling)
{
    long double size = sqrtl(square_of(coupling));
    if (size <= 8 * LDBL_EPSILON * sqrtl(fabsl(first * second)))
        return (struct rotation){1};
    long double ratio = (second - first) / (2 * size);
    long double tangent = copysignl(1, ratio) / (fabsl(ratio) + sqrtl(1 + ratio * ratio));
    long double cosine = 1 / sqrtl(1 + tangent * tangent);
    return (struct rotation){cosine, tangent * size, cosine * tangent / size * coupling};
}

static void columns_rotate(struct dense a, int p, int q, struct rotation rotation)
{
    for (int row = 0; row < a.rows; row++) {
        precise x = *dense_at(a, row, p);
        precise y = *dense_at(a, row, q);
        *dense_at(a, row, p) = rotation.cosine * x - conjl(rotation.sine) * y;
        *dense_at(a, row, q) = rotation.sine * x + rotation.cosine * y;
    }
}

/* One step of two-sided and of one-sided Jacobi. Each rotates A and the vectors in the plane (p, q)
 * if that is needed, and returns whether it was. */

static bool hermitian_rotate(struct dense a, struct dense vectors, int p, int q)
{
    long double first = creall(*dense_at(a, p, p));
    long double second = creall(*dense_at(a, q, q));
    struct rotation rotation = rotation_find(first, second, *dense_at(a, p, q));
    if (rotation.sine == 0)
        return false;
    columns_rotate(vectors, p, q, rotation);
    columns_rotate(a, p, q, rotation);
    *dense_at(a, p, p) = first - rotation.shift;
    *dense_at(a, q, q) = second + rotation.shift;
    *dense_at(a, p, q) = *dense_at(a, q, p) = 0;
    for (int i = 0; i < a.rows; i++) {
        *dense_at(a, p, i) = conjl(*dense_at(a, i, p));
        *dense_at(a, q, i) = conjl(*dense_at(a, i, q));
    }
    return true;
}

static bool one_side_rotate(struct dense a, struct dense vectors, int p, int q)
{
    struct rotation rotation = rotation_find(creall(columns_dot(a, p, p)),
                                             creall(columns_dot(a, q, q)), columns_dot(a, p, q));
    if (rotation.sine == 0)
        return false;
    columns_rotate(vectors, p, q, rotation);
    columns_rotate(a, p, q, rotation);
    return true;
}

/* Cyclic Jacobi: sweeps over all pairs until none needs a rotation. Returns the product of the
 * rotations. */
static struct dense sweeps_make(struct dense a,
                                bool (*rotate)(struct dense a, struct dense vectors, int p, int q))
{
    struct dense vectors = dense_identity(a.cols);
    bool rotated = true;
    for (int sweep = 0; sweep < MAX_SWEEPS && rotated; sweep++) {
        rotated = false;
        for (int p = 0; p < a.cols; p++)
            for (int q = p + 1; q < a.cols; q++)
                rotated |= rotate(a, vectors, p, q);
    }
    return vectors;
}

static struct decomposition decomposition_sort(struct decomposition given)
{
    int count = given.values.rows;
    struct dense permutation = dense_make(count, count);
    for (int i = 0; i < count; i++) {
        int place = 0;
        for (int j = 0; j < count; j++) {
            long double lead = creall(given.values.elements[i] - given.values.elements[j]);
            place += lead > 0 || (lead == 0 && j < i);
        }
        *dense_at(permutation, i, place) = 1;
    }
    return (struct decomposition){dense_product(given.left, permutation),
                                  dense_product(dense_adjoint(permutation), given.values),
                                  dense_product(given.right, permutation)};
}

struct decomposition dense_eigenpairs(struct dense hermitian)
{
    struct dense a = dense_corner(hermitian, hermitian.rows, hermitian.cols);
    struct dense vectors = sweeps_make(a, hermitian_rotate);
    struct dense values = dense_make(a.rows, 1);
    for (int i = 0; i < a.rows; i++)
        values.elements[i] = creall(*dense_at(a, i, i));
    return decomposition_sort((struct decomposition){vectors, values, vectors});
}

struct decomposition dense_svd(struct dense a)
{
    struct dense left = dense_corner(a, a.rows, a.cols);
    struct dense right = sweeps_make(left, one_side_rotate);
    struct dense values = dense_make(a.cols, 1);
    for (int col = 0; col < a.cols; col++) {
        long double value = dense_column_norm(left, col);
        values.elements[col] = value;
        for (int row = 0; value > 0 && row < a.rows; row++)
            *dense_at(left, row, col) /= value;
    }
    return decomposition_sort((struct decomposition){left, values, right});
}
