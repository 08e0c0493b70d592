/* Judges a trial's result. Every comparison fails on NaN, unless NaN is expected. */
#include <math.h>
#include <string.h>

#include "tests/scalapack/trial.h"

static bool trial_is_single(const struct trial *trial)
{
    return trial->type == 's' || trial->type == 'c';
}

static bool is_near(const struct trial *trial, double complex got, double complex wanted,
                    double scale)
{
    return cabs(got - wanted) <= scale * (trial_is_single(trial) ? 2e-5 : 1e-12);
}

static bool pivots_agree(const struct trial *trial, const struct trial *expected)
{
    const struct array *a = &trial->arrays[0];
    int count = a->axis[a->axis[0].count > a->axis[1].count].count;
    for (int i = 0; i < count; i++) {
        int local = array_local(a, 0, a->axis[0].start + i);
        if (local >= 0 && trial->pivots[local] != expected->pivots[local])
            return false;
    }
    return true;
}

const char *trial_compare(const struct trial *trial, const struct trial *expected)
{
    if (trial->info != expected->info)
        return "info differs";
    for (int operand = 0; operand < OPERANDS; operand++) {
        const struct array *array = &trial->arrays[operand];
        for (size_t i = 0; i < (size_t)array->ld * (size_t)array->local_cols; i++) {
            double complex got = element_get(trial->type, array->data, i);
            double complex wanted = element_get(trial->type, expected->arrays[operand].data, i);
            if (isnan(creal(wanted)) ? !isnan(creal(got))
                                     : !is_near(trial, got, wanted, 1 + cabs(wanted)))
                return "an element differs";
        }
    }
    return strchr(trial->tested->operands[0], 'p') && !pivots_agree(trial, expected)
               ? "a pivot differs"
               : NULL;
}

static double spectrum_at(const struct trial *trial, int index)
{
    return creal(element_get(trial_is_single(trial) ? 's' : 'd', trial->spectrum, (size_t)index));
}

/* Whether this rank's eigenvalues or singular values equal those of rank (0, 0) exactly. */
static bool spectrum_is_shared(const struct trial *trial, int count)
{
    double complex *first = arena_alloc((size_t)count, sizeof *first);
    for (int i = 0; i < count && !trial->grid->own[0] && !trial->grid->own[1]; i++)
        first[i] = spectrum_at(trial, i);
    grid_sum(trial->grid, first, count);
    for (int i = 0; i < count; i++)
        if (creal(first[i]) != spectrum_at(trial, i))
            return false;
    return true;
}

/* A NULL matrix is the identity. */
static void multiply(const double complex *matrix, int n, const double complex *in,
                     double complex *out)
{
    for (int i = 0; i < n; i++) {
        out[i] = matrix ? 0 : in[i];
        for (int j = 0; matrix && j < n; j++)
            out[i] += matrix[i + j * n] * in[j];
    }
}

/* A z = w B z, A B z = w z, or B A z = w z; and z is about as long as it should be. */
static bool eigenpairs_hold(const struct trial *trial, const double complex *vectors, int count)
{
    int n = trial->values['m'];
    const double complex *a = trial->inputs[0];
    const double complex *b = trial->inputs[1];
    int problem = trial->values['q'];
    double complex *left = arena_alloc(3 * (size_t)n, sizeof *left);
    double complex *right = left + n;
    double complex *between = right + n;
    for (int j = 0; j < count; j++) {
        const double complex *z = vectors + (ptrdiff_t)j * n;
        multiply(problem == 2 ? b : a, n, z, between);
        multiply(problem == 1 ? NULL : problem == 2 ? a : b, n, between, left);
        multiply(problem == 1 ? b : NULL, n, z, right);
        double squares = 0;
        for (int i = 0; i < n; i++) {
            squares += creal(z[i] * conj(z[i]));
            if (!is_near(trial, left[i], spectrum_at(trial, j) * right[i], n + 2))
                return false;
        }
        if (b ? fabs(squares - 1) > 0.1 : !is_near(trial, squares, 1, 10))
            return false;
    }
    return true;
}

static const char *eigenpairs_judge(const struct trial *trial, const double complex *vectors)
{
    const int *values = trial->values;
    int first = values['g'] == 'A' ? 1 : values['<'];
    int count = values['g'] == 'A' ? values['m'] : values['>'] - first + 1;
    bool counts = strchr(trial->tested->arguments, 'c');
    if (!spectrum_is_shared(trial, count))
        return "the ranks' eigenvalues differ";
    if (counts && (trial->found[0] != count || (values['j'] == 'V' && trial->found[1] != count)))
        return "a count is wrong";
    for (int i = 0; i < count; i++)
        if (!(fabs(spectrum_at(trial, i) - (first + i + 1)) < 0.3))
            return "an eigenvalue is out of place";
    return values['j'] == 'N' || eigenpairs_hold(trial, vectors, count) ? NULL
                                                                        : "a residual is large";
}

static const char *triples_judge(const struct trial *trial, const double complex *u,
                                 const double complex *vt)
{
    int m = trial->values['m'];
    int n = trial->values['n'];
    int count = trial->values['l'];
    double squares = 0;
    if (!spectrum_is_shared(trial, count))
        return "the ranks' singular values differ";
    for (int i = 0; i < count; i++)
        squares += spectrum_at(trial, i) * spectrum_at(trial, i);
    double wanted = 0;
    bool whole = trial->values['j'] == 'V' && trial->values['J'] == 'V';
    for (int at = 0; at < m * n; at++) {
        double complex product = 0;
        for (int i = 0; whole && i < count; i++)
            product += u[at % m + i * m] * spectrum_at(trial, i) * vt[i + at / m * count];
        if (whole && !is_near(trial, product, trial->inputs[0][at], spectrum_at(trial, 0)))
            return "the factors do not give the matrix";
        wanted += creal(trial->inputs[0][at] * conj(trial->inputs[0][at]));
    }
    if (isnan(creal(u[0])) != (trial->values['j'] == 'N') ||
        isnan(creal(vt[0])) != (trial->values['J'] == 'N'))
        return "the wrong vectors were written";
    return is_near(trial, squares, wanted, 10 * wanted) ? NULL
                                                        : "the singular values miss the norm";
}

const char *trial_judge_spectrum(const struct trial *trial)
{
    double complex *last = array_collect(&trial->arrays[2]);
    const char *fault = trial->tested->judge == BY_EIGENPAIRS
                            ? eigenpairs_judge(trial, last)
                            : triples_judge(trial, array_collect(&trial->arrays[1]), last);
    for (int operand = 0; operand < OPERANDS; operand++)
        if (trial->tested->operands[operand] &&
            !array_surroundings_are_intact(&trial->arrays[operand]))
            return "an element outside the operands was written";
    return trial->info ? "info is not 0" : fault;
}
