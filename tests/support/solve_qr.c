/* Problems for QR. A dominant diagonal fixes each reflector's sign, so that the factors can be
 * compared with LAPACK's own. */
#include <math.h>
#include <string.h>

#include "tests/support/solve_kinds.h"

/* Makes A, and returns its smaller dimension. */
static int matrix_make(struct solve *solve)
{
    struct array *a = solve_array(solve, A, solve->spec.n, solve->spec.nrhs, 0);
    int order = a->rows < a->cols ? a->rows : a->cols;
    for (int i = 0; i < order; i++)
        array_set(a, a->data, i, i, (i % 3 ? 1 : -1) * (2 + order) + 0.25 * (double complex)I);
    family_impose(solve, a, WANT_GENERAL);
    solve_flaw_insert(solve, a);
    return order;
}

void geqrf_make(struct solve *solve)
{
    solve_array(solve, B, matrix_make(solve), 1, 0);
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Leaves k reflectors in A, and NaN in every element that the routine must not read. */
static void reflectors_make(struct solve *solve, int rows, int cols)
{
    struct array *a = solve_array(solve, A, rows, cols, 0);
    solve_array(solve, B, solve->spec.k, 1, 0);
    family_impose(solve, a, WANT_GENERAL);
    solve_prepare(solve, "geqrf", rows, solve->spec.k);
    for (int col = 0; col < cols; col++)
        for (int row = 0; row < (col < solve->spec.k ? col + 1 : rows); row++)
            array_set(a, a->data, row, col, NAN);
}

void ungqr_make(struct solve *solve)
{
    struct solve_spec *s = &solve->spec;
    s->nrhs = least(s->nrhs, s->n);
    s->k = least(s->k, s->nrhs);
    reflectors_make(solve, s->n, s->nrhs);
}

static void trans_for_type(struct solve_spec *s)
{
    if (s->trans != 'N')
        s->trans = strchr("sd", s->routine[0]) ? 'T' : 'C';
}

void unmqr_make(struct solve *solve)
{
    struct solve_spec *s = &solve->spec;
    int order = s->side == 'L' ? s->n : s->nrhs;
    s->k = least(s->k, order);
    trans_for_type(s);
    reflectors_make(solve, order, s->k);
    solve->arrays[A].part = 'L';
    solve->arrays[A].unit = true;
    solve_array(solve, C, s->n, s->nrhs, 0);
}

void gels_make(struct solve *solve)
{
    struct solve_spec *s = &solve->spec;
    trans_for_type(s);
    matrix_make(solve);
    struct array *b = solve_array(solve, B, s->n > s->nrhs ? s->n : s->nrhs, s->k, 0);
    for (int col = 0; col < b->cols; col++)
        for (int row = s->trans == 'N' ? s->n : s->nrhs; row < b->rows; row++)
            array_set(b, b->data, row, col, NAN);
    family_right_sides_impose(solve, b);
}
