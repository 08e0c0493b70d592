/* Hermitian eigenproblems: standard and generalised, whole and in ranges. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/solve_kinds.h"

static void hermitian_make(struct solve *solve)
{
    int n = solve->spec.nrhs = solve->spec.n;
    struct array *a = solve_array(solve, A, n, n, solve->spec.uplo);
    if (solve->spec.spectrum)
        spectrum_impose(solve, a);
    /* The imaginary part of a Hermitian diagonal is not to be read. */
    for (int i = 0; i < n; i++)
        array_set(a, a->data, i, i,
                  (solve->spec.spectrum ? creal(array_get(a, a->data, i, i)) : 1 + i % 7) +
                      100 * (double complex)I);
    family_impose(solve, a, WANT_HERMITIAN);
    solve_flaw_insert(solve, a);
}

/* Makes the definite matrix D near the identity, so that the eigenvalues keep their scale. For
 * hegst, D serves as a Cholesky factor. */
static void definite_make(struct solve *solve, enum form_wanted form)
{
    int n = solve->spec.n;
    struct array *d = solve_array(solve, D, n, n, solve->spec.uplo);
    for (int col = 0; col < n; col++)
        for (int row = 0; row < n; row++)
            if (array_holds(d, row, col))
                array_set(d, d->data, row, col,
                          row == col ? 1 + row % 3 * 0.25 : array_get(d, d->data, row, col) / n);
    family_impose(solve, d, form);
    if (solve->spec.flaw == FLAW_SINGULAR)
        solve_flaw_insert(solve, d);
}

void heev_make(struct solve *solve)
{
    hermitian_make(solve);
    solve_reals(solve, B, solve->spec.n);
}

/* For a range of values, the matrix gets integer eigenvalues, and the bounds lie halfway between
 * integers. */
void heevx_make(struct solve *solve)
{
    struct solve_spec *s = &solve->spec;
    s->spectrum = s->range == 'V' ? SPECTRUM_DEGENERATE : s->spectrum;
    solve->low = s->range == 'E' ? 1e8 : -1.5;
    solve->high = s->range == 'E' ? 1e9 : 3.5;
    /* abstol = twice the underflow threshold is LAPACK's advice for its most accurate values, and
     * makes it use bisection. */
    if (s->family && s->seed % 2)
        solve->tolerance = 2 * (strchr("sc", s->routine[0]) ? FLT_MIN : DBL_MIN);
    solve->first = 1 + s->k % s->n;
    solve->last = solve->first + s->nrhs % (s->n - solve->first + 1);
    heev_make(solve);
    for (int i = 0; solve->kind->check == heevx_check && i < s->n; i++)
        solve->ours.integers[i] = s->flaw ? 0 : -1; /* so that IFAIL must be written */
    int cols = s->range == 'I' ? (int)(solve->last - solve->first + 1) : s->n;
    solve_array(solve, C, s->job == 'V' ? s->n : 1, cols, 0);
}

void hegv_make(struct solve *solve)
{
    heev_make(solve);
    definite_make(solve, WANT_DEFINITE);
}

/* The definite matrix moves the eigenvalues, but none of them across 0. */
void hegvx_make(struct solve *solve)
{
    heevx_make(solve);
    definite_make(solve, WANT_DEFINITE);
    solve->low = solve->spec.range == 'E' ? solve->low : 0;
    solve->high = 1e9;
}

/* Unlike the drivers, LAPACK's hegst does read the imaginary parts of A's diagonal. */
void hegst_make(struct solve *solve)
{
    hermitian_make(solve);
    struct array *a = &solve->arrays[A];
    for (int i = 0; i < a->rows; i++)
        array_set(a, a->data, i, i, creal(array_get(a, a->data, i, i)));
    definite_make(solve, WANT_FACTOR);
}

/* to = M from, where M is the array `which` as it was given, or the identity if the problem has no
 * such array. */
static void given_apply(const struct solve *solve, int which, double complex *to,
                        const double complex *from)
{
    int n = solve->spec.n;
    for (int i = 0; i < n; i++) {
        to[i] = solve->arrays[which].data ? 0 : from[i];
        for (int l = 0; solve->arrays[which].data && l < n; l++)
            to[i] += solve_given(solve, which, i, l) * from[l];
    }
}

static const char *vector_check(const struct solve *solve, const struct array *z, int j,
                                double bound, double complex *scratch)
{
    int n = solve->spec.n;
    int problem = solve->arrays[D].data ? solve->spec.problem : 1;
    double complex *v = scratch, *av = scratch + n, *dv = scratch + 2 * (size_t)n,
                   *left = scratch + 3 * (size_t)n;
    double value = solve_value(solve, &solve->ours, B, j);
    for (int i = 0; i < n; i++)
        v[i] = array_get(z, z->data, i, j);
    given_apply(solve, A, av, v);
    given_apply(solve, D, dv, v);
    given_apply(solve, problem == 2 ? A : D, left, problem == 2 ? dv : av);
    /* Vectors are normalised to v^H D v = 1, or in problem 3 to v^H inv(D) v = 1. There A v =
     * lambda inv(D) v, so v^H A v must be lambda. */
    double complex length = 0;
    double complex overlap = 0;
    for (int i = 0; i < n; i++) {
        if (!(cabs(problem == 1 ? av[i] - value * dv[i] : left[i] - value * v[i]) <= bound))
            return "wrong eigenvector";
        length += conj(v[i]) * (problem == 3 ? av[i] : dv[i]);
        overlap += j ? conj(array_get(z, z->data, i, j - 1)) * (problem == 3 ? av[i] : dv[i]) : 0;
    }
    if (!(cabs(length - (problem == 3 ? value : 1)) <= bound))
        return "an eigenvector's length is not 1";
    return cabs(overlap) <= bound ? NULL : "two eigenvectors are not orthogonal";
}

static const char *spectrum_check(const struct solve *solve, int count, struct array z)
{
    double bound = solve_bound(&solve->arrays[A]) * 8;
    for (int i = 0; i < count; i++)
        if (!(fabs(solve_value(solve, &solve->ours, B, i) -
                   solve_value(solve, &solve->theirs, B, i)) <= bound))
            return "wrong eigenvalue";
    if (solve->arrays[D].data && !solve_agrees(solve, D))
        return "wrong Cholesky factor";
    struct array values = solve->arrays[B];
    values.rows = count;
    if (solve->offloaded &&
        !(array_surroundings_are_intact(&z) && array_surroundings_are_intact(&values)))
        return "wrote outside the results";
    double complex *scratch = solve_allocate(4 * (size_t)solve->spec.n * sizeof *scratch);
    const char *fault = NULL;
    for (int j = 0; solve->spec.job == 'V' && j < count && !fault; j += 1 + count / 16)
        fault = vector_check(solve, &z, j, bound, scratch);
    free(scratch);
    return fault;
}

const char *heev_check(const struct solve *solve)
{
    struct array written = solve->arrays[A];
    written.part = (char)(solve->spec.job == 'V' ? 0 : written.part);
    return spectrum_check(solve, solve->spec.n, written);
}

static const char *range_check(const struct solve *solve)
{
    struct array z = solve->arrays[C];
    int count = (int32_t)solve->theirs.count;
    if (solve_count(solve) != count || (solve->spec.range == 'E' && count))
        return "wrong number of eigenvalues";
    if (!array_surroundings_are_intact(&solve->arrays[A]))
        return "wrote outside A";
    z.cols = solve->spec.job == 'V' ? count : 0;
    return spectrum_check(solve, count, z);
}

const char *heevx_check(const struct solve *solve)
{
    /* LAPACK's own routine leaves the list unwritten at order 1. */
    bool listed = solve->spec.job == 'V' && (solve->offloaded || solve->spec.n > 1);
    for (int j = 0; listed && j < (int32_t)solve->theirs.count; j++)
        if (solve_integer(solve, j) != 0)
            return "a vector is said to have failed";
    return range_check(solve);
}

const char *heevr_check(const struct solve *solve)
{
    int n = solve->spec.n;
    bool given = solve->spec.job == 'V' && solve->spec.range != 'V' && solve_count(solve) == n;
    for (int j = 0; solve->offloaded && j < n; j++)
        if (solve_integer(solve, 2 * j) != (given ? 1 : 0) ||
            solve_integer(solve, 2 * j + 1) != (given ? n : 0))
            return "wrong support";
    return range_check(solve);
}
