/* Checks solutions with dense arithmetic in double precision, on every rank. */
#include "tests/elpa/problem.h"

#include <float.h>
#include <math.h>

static bool is_single(const struct problem *problem)
{
    return problem->type == 's' || problem->type == 'c';
}

static double value_at(const struct problem *problem, int index)
{
    return creal(element_get(is_single(problem) ? 's' : 'd', problem->values, (size_t)index));
}

/* The matrices have norms near 1, and B a condition below 10. */
static bool is_near(const struct problem *problem, double complex found, double complex expected)
{
    return cabs(found - expected) <=
           20 * (problem->order + 10) * (is_single(problem) ? FLT_EPSILON : DBL_EPSILON);
}

/* A random Hermitian matrix plus `shift` times the identity. Its elements are multiples of a power
 * of two, so that every type holds them exactly. */
static double complex *random_hermitian(const struct problem *problem, double shift)
{
    int n = problem->order;
    bool is_complex = problem->type == 'c' || problem->type == 'z';
    double unit = ldexp(1, -11 - ilogb(n) / 2);
    double complex *dense = arena_alloc((size_t)n * (size_t)n, sizeof *dense);
    for (int j = 0; j < n; j++) {
        dense[j + j * n] = shift + unit * random_between(-512, 512);
        for (int i = 0; i < j; i++) {
            double real = random_between(-512, 512);
            double imaginary = is_complex ? random_between(-512, 512) : 0;
            dense[i + j * n] = unit * (real + I * imaginary);
            dense[j + i * n] = conj(dense[i + j * n]);
        }
    }
    return dense;
}

void problem_randomise_a(struct problem *problem)
{
    problem->dense_a = random_hermitian(problem, 0);
}

void problem_randomise_b(struct problem *problem)
{
    problem->dense_b = random_hermitian(problem, 1.25);
}

static struct array array_make(const struct problem *problem, int cols)
{
    int n = problem->order;
    struct array array = {problem->grid,
                          problem->type,
                          {{n, problem->block, problem->block, .count = n},
                           {n, problem->block, problem->block, .count = cols}}};
    array_allocate(&array, problem->padding, false);
    return array;
}

void problem_lay_out(struct problem *problem, bool keeps_b)
{
    problem->a = array_make(problem, problem->order);
    array_fill(&problem->a, problem->dense_a);
    if (problem->is_generalised && !keeps_b) {
        problem->b = array_make(problem, problem->order);
        array_fill(&problem->b, problem->dense_b);
    }
    problem->q = array_make(problem, problem->has_vectors ? problem->vector_count : 0);
    problem->values = arena_alloc((size_t)problem->order, sizeof(double));
    problem->error = 1;
}

/* NULL stands for the identity. */
static void multiply(int n, const double complex *matrix, const double complex *x,
                     double complex *product)
{
    for (int i = 0; i < n; i++) {
        product[i] = matrix ? 0 : x[i];
        for (int j = 0; matrix && j < n; j++)
            product[i] += conj(matrix[j + i * n]) * x[j];
    }
}

const char *problem_judge_vectors(const struct problem *problem)
{
    int n = problem->order;
    int count = problem->q.axis[1].count;
    const double complex *q = count ? array_collect(&problem->q) : NULL;
    double complex *aq = arena_alloc((size_t)n, sizeof *aq);
    double complex *bq = arena_alloc((size_t)n, sizeof *bq);
    for (int j = 0; j < count; j++) {
        multiply(n, problem->dense_a, q + (ptrdiff_t)j * n, aq);
        multiply(n, problem->is_generalised ? problem->dense_b : NULL, q + (ptrdiff_t)j * n, bq);
        for (int i = 0; i < n; i++)
            if (!is_near(problem, aq[i], value_at(problem, j) * bq[i]))
                return "a residual is too large";
        for (int k = 0; k <= j; k++) {
            double complex product = 0;
            for (int i = 0; i < n; i++)
                product += conj(q[i + k * n]) * bq[i];
            if (!is_near(problem, product, k == j))
                return "the vectors are not orthonormal";
        }
    }
    return NULL;
}

const char *problem_compare(const struct problem *problem, const struct problem *expected)
{
    if (problem->error != expected->error)
        return "the error code differs";
    const double complex *b = problem->is_generalised ? array_collect(&problem->b) : NULL;
    const double complex *expected_b = b ? array_collect(&expected->b) : NULL;
    for (int i = 0; b && i < problem->order * problem->order; i++)
        if (!is_near(problem, b[i], expected_b[i]))
            return "B differs";
    for (int i = 0; i < problem->order; i++)
        if (!is_near(problem, value_at(problem, i), value_at(expected, i)))
            return "a value differs";
    return NULL;
}
