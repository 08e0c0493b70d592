/* Problems for LU, Cholesky and triangular routines. One dominant element in each column fixes the
 * pivots, and makes the matrix well conditioned. */
#include <math.h>

#include "tests/support/solve_kinds.h"

static void general_make(struct solve *solve, int cols)
{
    struct array *a = solve_array(solve, A, solve->spec.n, cols, 0);
    int order = a->rows < a->cols ? a->rows : a->cols;
    for (int col = 0; col < order; col++)
        array_set(a, a->data, (col + order / 3) % order, col,
                  a->rows + a->cols + 0.25 * (double complex)I);
    family_impose(solve, a, WANT_GENERAL);
    solve_flaw_insert(solve, a);
}

void getrf_make(struct solve *solve)
{
    general_make(solve, solve->spec.nrhs);
}

void gesv_make(struct solve *solve)
{
    general_make(solve, solve->spec.n);
    solve_array(solve, B, solve->spec.n, solve->spec.nrhs, 0);
}

void getrs_make(struct solve *solve)
{
    gesv_make(solve);
    solve_prepare(solve, "getrf", solve->spec.n, solve->spec.n);
}

void potrf_make(struct solve *solve)
{
    int n = solve->spec.n;
    struct array *a = solve_array(solve, A, n, n, solve->spec.uplo);
    /* The imaginary part of a Hermitian diagonal is not to be read. */
    for (int i = 0; i < n; i++)
        array_set(a, a->data, i, i, 2 * n + 1e30 * (double complex)I);
    family_impose(solve, a, WANT_DEFINITE);
    solve_flaw_insert(solve, a);
}

void posv_make(struct solve *solve)
{
    potrf_make(solve);
    solve_array(solve, B, solve->spec.n, solve->spec.nrhs, 0);
}

void potrs_make(struct solve *solve)
{
    posv_make(solve);
    solve_prepare(solve, "potrf", solve->spec.n, 0);
}

/* Makes a sound matrix, factors it with the routine `name`, and then puts the flaw into the
 * factors. */
static void factors_make(struct solve *solve, void (*make)(struct solve *solve), const char *name)
{
    enum flaw flaw = solve->spec.flaw;
    solve->spec.flaw = FLAW_NONE;
    solve->spec.nrhs = solve->spec.n;
    make(solve);
    solve_prepare(solve, name, solve->spec.n, solve->spec.n);
    solve->spec.flaw = flaw;
    solve_flaw_insert(solve, &solve->arrays[A]);
}

void getri_make(struct solve *solve)
{
    factors_make(solve, getrf_make, "getrf");
}

void potri_make(struct solve *solve)
{
    factors_make(solve, potrf_make, "potrf");
}

void trtri_make(struct solve *solve)
{
    int n = solve->spec.n;
    struct array *a = solve_array(solve, A, n, n, solve->spec.uplo);
    a->unit = solve->spec.diag == 'U';
    for (int col = 0; col < n; col++) {
        for (int row = 0; row < n; row++)
            if (array_holds(a, row, col))
                array_set(a, a->data, row, col, array_get(a, a->data, row, col) / n);
        array_set(a, a->data, col, col, a->unit ? NAN : 1.5 + 0.25 * (double complex)I);
    }
    family_impose(solve, a, WANT_FACTOR);
    solve_flaw_insert(solve, a);
}

void trtrs_make(struct solve *solve)
{
    trtri_make(solve);
    solve_array(solve, B, solve->spec.n, solve->spec.nrhs, 0);
}
