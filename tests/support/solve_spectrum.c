/* Dense matrices with chosen eigenvalues or singular values: a diagonal matrix, multiplied on both
 * sides by random Householder reflections. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/solve_kinds.h"

enum { REFLECTIONS = 3 };

static double value_at(enum spectrum spectrum, int index, int count, char type)
{
    if (spectrum == SPECTRUM_GRADED)
        return pow(10, (strchr("sc", type) ? -9.0 : -18.0) * index / count);
    if (spectrum == SPECTRUM_DEFICIENT)
        return index % 2 ? 0 : 1 + (double)index / count;
    return index % 8 < 5 ? 1 + index % 8 : 4 - index % 8;
}

static double complex *unit_vector_random(int length, bool real, unsigned *seed)
{
    double complex *v = solve_allocate((size_t)length * sizeof *v);
    double squares = 0;
    for (int i = 0; i < length; i++) {
        v[i] = random_below(seed, 1000) - 499.5;
        v[i] += real ? 0 : (random_below(seed, 1000) - 499.5) * (double complex)I;
        squares += creal(v[i] * conj(v[i]));
    }
    for (int i = 0; i < length; i++)
        v[i] /= sqrt(squares);
    return v;
}

/* Applies I - 2 v v^H to each of `lines` rows or columns, which are `line_step` apart and whose
 * elements are `step` apart. */
static void lines_reflect(double complex *dense, int lines, size_t line_step, int length,
                          size_t step, const double complex *v)
{
    for (double complex *line = dense; lines > 0; lines--, line += line_step) {
        double complex along = 0;
        for (int i = 0; i < length; i++)
            along += conj(v[i]) * line[(size_t)i * step];
        for (int i = 0; i < length; i++)
            line[(size_t)i * step] -= 2 * along * v[i];
    }
}

void spectrum_impose(struct solve *solve, struct array *array)
{
    size_t rows = (size_t)array->rows;
    int order = array->rows < array->cols ? array->rows : array->cols;
    bool real = strchr("sd", array->type);
    double complex *dense = solve_allocate(rows * (size_t)array->cols * sizeof *dense);
    for (int i = 0; i < order; i++)
        dense[(size_t)i * (rows + 1)] = value_at(solve->spec.spectrum, i, order, array->type);
    for (int turn = 0; turn < REFLECTIONS; turn++) {
        double complex *left = unit_vector_random(array->rows, real, &solve->spec.seed);
        double complex *right = unit_vector_random(array->cols, real, &solve->spec.seed);
        for (int i = 0; array->part && i < order; i++)
            right[i] = conj(left[i]);
        lines_reflect(dense, array->cols, rows, array->rows, 1, left);
        lines_reflect(dense, array->rows, 1, array->cols, rows, right);
        free(left);
        free(right);
    }
    for (int col = 0; col < array->cols; col++)
        for (int row = 0; row < array->rows; row++)
            if (array_holds(array, row, col))
                array_set(array, array->data, row, col, dense[(size_t)row + (size_t)col * rows]);
    free(dense);
}
