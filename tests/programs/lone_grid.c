/* Stands in for libblasmux_scalapack.so, BLACS and ScaLAPACK. With one rank, an all-reduce has
 * nothing to exchange. */
#include "tests/programs/lone_grid.h"

#include <string.h>

#include "client/scalapack/entry.h"

enum { LEADING_DIMENSION = 8 };

typedef const void *in;

static void grid_describe(in context, int *rows, int *cols, int *row, int *col)
{
    (void)context;
    *rows = *cols = 1;
    *row = *col = 0;
}

static void allreduce_skip(void)
{
}

static void plain_solve(in side, in uplo, in trans, in diag, in m, in n, in alpha, in a, in ia,
                        in ja, const int *of_a, in b, in ib, in jb, const int *of_b)
{
    (void)ia, (void)ja, (void)ib, (void)jb;
    ((void (*)(in, in, in, in, in, in, in, in, in, in, in))reference_find("dtrsm_"))(
        side, uplo, trans, diag, m, n, alpha, a, &of_a[LEADING_DIMENSION], b,
        &of_b[LEADING_DIMENSION]);
}

void lone_grid_solve(struct problem *problem, void (*on_allreduce)(void))
{
    struct spec *spec = &problem->spec;
    struct array *a = &problem->operands[0];
    struct array *b = &problem->operands[2];
    int of_a[] = {1, 0, a->rows, a->cols, 64, 64, 0, 0, (int)a->ld};
    int of_b[] = {1, 0, b->rows, b->cols, 64, 64, 0, 0, (int)b->ld};
    int one = 1;
    memcpy(b->data, b->before, b->bytes);
    struct pooled_entry entry = {
        POOLED_TRSM,
        F64,
        (cpu_function)plain_solve,
        {(cpu_function)grid_describe, on_allreduce ? on_allreduce : allreduce_skip}};
    blasmux_private_pool(&entry, (void *[]){&spec->side, &spec->uplo, &spec->trans_a, &spec->diag,
                                            &spec->m, &spec->n, &spec->alpha, a->data, &one, &one,
                                            of_a, b->data, &one, &one, of_b});
}
