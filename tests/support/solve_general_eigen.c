/* The nonsymmetric eigenproblem. Its eigenvalues come in any order and can be ill conditioned. So
 * they are checked by their vectors, and by their sum and sum of squares, which must be trace(A)
 * and trace(A^2). */
#include <math.h>
#include <string.h>

#include "tests/support/solve_kinds.h"

static bool is_real(const struct solve *solve)
{
    return strchr("sd", solve->spec.routine[0]);
}

void geev_make(struct solve *solve)
{
    int n = solve->spec.nrhs = solve->spec.n;
    struct array *a = solve_array(solve, A, n, n, 0);
    family_impose(solve, a, WANT_GENERAL);
    solve_flaw_insert(solve, a);
    solve_array(solve, B, n, 1, 0);
    solve_array(solve, C, solve->spec.job == 'V' ? n : 1, n, 0);
    solve_array(solve, D, n, 1, 0);
    solve_array(solve, E, 1, 1, 0);
}

static double complex value_at(const struct solve *solve, int j)
{
    double complex value = array_get(&solve->arrays[B], solve->ours.data[B], j, 0);
    return is_real(solve) ? value + solve_value(solve, &solve->ours, D, j) * (double complex)I
                          : value;
}

/* The first of a real matrix's conjugate pair has its imaginary parts in the next column. */
static double complex vector_at(const struct solve *solve, int j, int i)
{
    const struct array *v = &solve->arrays[C];
    bool paired = is_real(solve) && cimag(value_at(solve, j)) > 0;
    return array_get(v, v->data, i, j) +
           (paired ? array_get(v, v->data, i, j + 1) * (double complex)I : 0);
}

static const char *vector_check(const struct solve *solve, int j, double bound)
{
    double squares = 0;
    double largest = 0;
    double largest_real = 0;
    for (int i = 0; i < solve->spec.n; i++) {
        double complex v = vector_at(solve, j, i);
        double complex sum = -value_at(solve, j) * v;
        for (int l = 0; l < solve->spec.n; l++)
            sum += solve_given(solve, A, i, l) * vector_at(solve, j, l);
        if (!(cabs(sum) <= bound))
            return "wrong eigenvector";
        squares += creal(v * conj(v));
        largest = fmax(largest, cabs(v));
        largest_real = cimag(v) == 0 ? fmax(largest_real, cabs(v)) : largest_real;
    }
    if (!(fabs(squares - 1) <= bound))
        return "an eigenvector's length is not 1";
    return largest_real >= largest * (1 - bound) ? NULL
                                                 : "the largest element of a vector is not real";
}

const char *geev_check(const struct solve *solve)
{
    int n = solve->spec.n;
    double bound = solve_bound(&solve->arrays[A]);
    double complex sums[2] = {0};
    for (int j = 0; j < n; j++) {
        double complex value = value_at(solve, j);
        sums[0] += value - solve_given(solve, A, j, j);
        sums[1] += value * value;
        for (int i = 0; i < n; i++)
            sums[1] -= solve_given(solve, A, i, j) * solve_given(solve, A, j, i);
        int partner = cimag(value) > 0 ? j + 1 : j - 1;
        if (is_real(solve) && cimag(value) != 0 &&
            (partner < 0 || partner == n || value_at(solve, partner) != conj(value)))
            return "a conjugate pair is out of order";
    }
    if (!(cabs(sums[0]) <= bound * sqrt(n) && cabs(sums[1]) <= bound * n))
        return "wrong eigenvalues";
    for (int which = A; which <= E; which++)
        if (!array_surroundings_are_intact(&solve->arrays[which]))
            return "wrote outside the results";
    const char *fault = NULL;
    for (int j = 0; solve->spec.job == 'V' && j < n && !fault; j += 1 + n / 16)
        fault =
            vector_check(solve, is_real(solve) && cimag(value_at(solve, j)) < 0 ? j - 1 : j, bound);
    return fault;
}
