/* Singular values and vectors, and least squares by them. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "tests/support/solve_kinds.h"

static int order_of(const struct solve_spec *s)
{
    return s->n < s->nrhs ? s->n : s->nrhs;
}

static void matrix_make(struct solve *solve)
{
    struct array *a = solve_array(solve, A, solve->spec.n, solve->spec.nrhs, 0);
    if (solve->spec.spectrum)
        spectrum_impose(solve, a);
    family_impose(solve, a, WANT_GENERAL);
    solve_flaw_insert(solve, a);
    solve_reals(solve, B, order_of(&solve->spec));
}

static void vectors_make(struct solve *solve)
{
    const struct solve_spec *s = &solve->spec;
    matrix_make(solve);
    solve_array(solve, C, strchr("SA", s->job) ? s->n : 1,
                s->job == 'A'   ? s->n
                : s->job == 'S' ? order_of(s)
                                : 1,
                0);
    solve_array(solve, D,
                s->job_right == 'A'   ? s->nrhs
                : s->job_right == 'S' ? order_of(s)
                                      : 1,
                strchr("SA", s->job_right) ? s->nrhs : 1, 0);
}

/* The job 'V' of a random spec becomes one of the letters that ask for vectors. */
void gesvd_make(struct solve *solve)
{
    struct solve_spec *s = &solve->spec;
    if (s->job == 'V')
        s->job = "SAO"[s->seed % (s->job_right == 'O' ? 2 : 3)];
    vectors_make(solve);
}

/* For gesdd, the spec with the two job letters with which gesvd would give the same outputs. */
static struct solve_spec as_gesvd(struct solve_spec s)
{
    if (strcmp(s.routine + 1, "gesdd") != 0)
        return s;
    s.job_right = s.job;
    if (s.job == 'O')
        *(s.n >= s.nrhs ? &s.job_right : &s.job) = 'S';
    return s;
}

void gesdd_make(struct solve *solve)
{
    struct solve_spec *s = &solve->spec;
    char job = (char)(s->job == 'V' ? s->job_right : s->job);
    s->job = job;
    *s = as_gesvd(*s);
    vectors_make(solve);
    s->job = job;
}

static double epsilon_of(const struct solve *solve)
{
    return strchr("sc", solve->spec.routine[0]) ? FLT_EPSILON : DBL_EPSILON;
}

/* The allowed error, relative to the largest singular value. */
static double bound_of(const struct solve *solve)
{
    return 16 * epsilon_of(solve) *
           (8 + order_of(&solve->spec) + sqrt(solve->spec.n + solve->spec.nrhs));
}

static const char *values_check(const struct solve *solve)
{
    const struct solve_spec *s = &solve->spec;
    double largest = solve_value(solve, &solve->theirs, B, 0);
    for (int i = 0; i < order_of(s); i++) {
        double ours = solve_value(solve, &solve->ours, B, i);
        double theirs = solve_value(solve, &solve->theirs, B, i);
        if (!(fabs(ours - theirs) <= bound_of(solve) * largest) || ours < 0 ||
            (i && ours > solve_value(solve, &solve->ours, B, i - 1)))
            return "wrong singular value";
        /* A zero singular value must stay below the threshold of numpy's matrix_rank, or within 8
         * times OpenBLAS's value. */
        if (s->spectrum == SPECTRUM_DEFICIENT && theirs < 0.5 &&
            ours > fmax(epsilon_of(solve) * fmax(s->n, s->nrhs) * largest, 8 * theirs))
            return "a singular value of 0 is too large";
    }
    return array_surroundings_are_intact(&solve->arrays[B]) ? NULL : "wrote outside S";
}

/* Left vectors are an array's columns, and right ones its conjugated rows. */
struct vectors {
    const struct array *array;
    bool right;
    int count;
};

static double complex vector_at(struct vectors v, int index, int element)
{
    return v.right ? conj(array_get(v.array, v.array->data, index, element))
                   : array_get(v.array, v.array->data, element, index);
}

/* Checks a sample of the vectors `own`: they are orthonormal, and A v = s u for right vectors, or
 * A^H u = s v for left ones. */
static const char *side_check(const struct solve *solve, struct vectors own, struct vectors other)
{
    const struct solve_spec *s = &solve->spec;
    int length = own.right ? s->nrhs : s->n;
    double bound = bound_of(solve);
    double largest = solve_value(solve, &solve->ours, B, 0);
    for (int j = own.count - 1; j >= 0; j -= 1 + own.count / 6) {
        double value = j < order_of(s) ? solve_value(solve, &solve->ours, B, j) : 0;
        double complex squares = 0, overlap = 0;
        for (int i = 0; i < length; i++) {
            squares += conj(vector_at(own, j, i)) * vector_at(own, j, i);
            overlap += j ? conj(vector_at(own, j - 1, i)) * vector_at(own, j, i) : 0;
        }
        if (!(cabs(squares - 1) <= bound && cabs(overlap) <= bound))
            return "the vectors are not orthonormal";
        double image_squares = 0;
        for (int l = 0; l < s->n + s->nrhs - length; l++) {
            double complex image = 0;
            for (int i = 0; i < length; i++)
                image +=
                    (own.right ? solve_given(solve, A, l, i) : conj(solve_given(solve, A, i, l))) *
                    vector_at(own, j, i);
            image_squares += creal(image * conj(image));
            if (j < other.count &&
                !(cabs(image - value * vector_at(other, j, l)) <= bound * largest))
                return "a left and a right vector do not belong together";
        }
        if (!(fabs(sqrt(image_squares) - value) <= bound * largest))
            return "wrong singular vector";
    }
    return NULL;
}

const char *svd_check(const struct solve *solve)
{
    struct solve_spec s = as_gesvd(solve->spec);
    struct vectors u = {&solve->arrays[s.job == 'O' ? A : C], false,
                        s.job == 'N'   ? 0
                        : s.job == 'A' ? s.n
                                       : order_of(&s)};
    struct vectors v = {&solve->arrays[s.job_right == 'O' ? A : D], true,
                        s.job_right == 'N'   ? 0
                        : s.job_right == 'A' ? s.nrhs
                                             : order_of(&s)};
    for (int which = A; which <= D; which++) {
        struct array written = solve->arrays[which];
        if ((which == C && !strchr("SA", s.job)) || (which == D && !strchr("SA", s.job_right)))
            written.rows = 0;
        if (!array_surroundings_are_intact(&written))
            return "wrote outside the results";
    }
    const char *fault = values_check(solve);
    fault = fault ? fault : side_check(solve, u, v);
    return fault ? fault : side_check(solve, v, u);
}

/* No singular value is near the threshold `rcond`, so the rank is certain. A family's values may be
 * near it, so families get a threshold above the rounding errors. */
void gelss_make(struct solve *solve)
{
    struct solve_spec *s = &solve->spec;
    s->spectrum = s->spectrum == SPECTRUM_DEFICIENT ? s->spectrum : SPECTRUM_DEGENERATE;
    solve->rcond = s->family                           ? 100 * epsilon_of(solve)
                   : s->spectrum == SPECTRUM_DEFICIENT ? 1e-3
                                                       : -1;
    matrix_make(solve);
    family_right_sides_impose(solve,
                              solve_array(solve, C, s->n > s->nrhs ? s->n : s->nrhs, s->k, 0));
}

static double residual_of(const struct solve *solve, const struct run *run, int col)
{
    double squares = 0;
    for (int row = solve->spec.nrhs; row < solve->spec.n; row++)
        squares += pow(cabs(array_get(&solve->arrays[C], run->data[C], row, col)), 2);
    return sqrt(squares);
}

const char *gelsd_check(const struct solve *solve)
{
    const struct solve_spec *s = &solve->spec;
    const struct array *x = &solve->arrays[C];
    int rank = s->spectrum == SPECTRUM_DEFICIENT ? (order_of(s) + 1) / 2 : order_of(s);
    if (solve_count(solve) != rank || (int32_t)solve->theirs.count != rank)
        return "wrong rank";
    double bound = 8 * bound_of(solve);
    for (int col = 0; col < s->k; col++) {
        for (int row = 0; row < s->nrhs; row++)
            if (!(cabs(array_get(x, x->data, row, col) -
                       array_get(x, solve->theirs.data[C], row, col)) <= bound))
                return "wrong solution";
        double theirs = residual_of(solve, &solve->theirs, col);
        if (rank == s->nrhs &&
            !(fabs(residual_of(solve, &solve->ours, col) - theirs) <= bound * (1 + theirs)))
            return "wrong residual";
    }
    if (!array_surroundings_are_intact(x) || !array_surroundings_are_intact(&solve->arrays[A]))
        return "wrote outside the results";
    return values_check(solve);
}

/* LAPACK promises the right vectors in A, though on some of its own paths it leaves others. */
const char *gelss_check(const struct solve *solve)
{
    const char *fault = gelsd_check(solve);
    struct vectors v = {&solve->arrays[A], true, order_of(&solve->spec)};
    return fault || !solve->offloaded ? fault : side_check(solve, v, (struct vectors){0});
}
