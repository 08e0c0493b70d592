/* Each kernel splits the inner dimension in two, at an index that depends on m, n and k. That
 * changes the order of summation, and so the rounding. */
#include "server/device/sim_blas.h"

#include "cpu/run.h"
#include "routines/operands.h"
#include "routines/product.h"

/* Positions along the inner dimension. */
struct inner_range {
    int64_t first, length;
};

/* The rows of C in the range, or on side R the columns. */
static struct block lines_of(const struct call *call, struct inner_range range)
{
    return block_lines((struct block){0, 0, call->m, call->n}, call->side != 'R', range.first,
                       range.first + range.length);
}

/* block of C = alpha * sources[0] * sources[1] + beta * block of C */
static void product_add(const struct call *call, const struct source sources[2], struct block block,
                        struct scalar alpha, struct scalar beta)
{
    const struct matrix matrices[2] = {call_matrix_at(call, sources[0].operand, sources[0].block),
                                       call_matrix_at(call, sources[1].operand, sources[1].block)};
    struct call part = product_call(call, sources, matrices);
    part.alpha = alpha;
    part.beta = beta;
    part.matrix[OPERAND_C] = call_matrix_at(call, OPERAND_C, block);
    cpu_run(ABI_LP64, &part);
}

static void slice_add(const struct call *call, struct inner_range range, struct scalar beta)
{
    struct term term = product_of(call).terms[0];
    const struct source sources[2] = {
        product_source(call, term.left, (struct block){0, range.first, call->m, range.length}),
        product_source(call, term.right, (struct block){range.first, 0, range.length, call->n})};
    product_add(call, sources, (struct block){0, 0, call->m, call->n}, call->alpha, beta);
}

static void diagonal_apply(const struct call *call, struct inner_range range, struct scalar alpha)
{
    struct block lines = lines_of(call, range);
    struct call part = *call;
    part.m = lines.rows;
    part.n = lines.cols;
    part.k = range.length;
    part.alpha = alpha;
    part.matrix[OPERAND_A] =
        call_matrix_at(call, OPERAND_A, (struct block){range.first, range.first});
    part.matrix[OPERAND_C] = call_matrix_at(call, OPERAND_C, lines);
    cpu_run(ABI_LP64, &part);
}

/* One level of recursive trmm or trsm. The result's `late` rows (on side R, columns) depend on the
 * `early` ones through an off-diagonal block of A. */
static void triangle_apply(const struct call *call, struct inner_range early,
                           struct inner_range late)
{
    const struct scalar one = {1, 0};
    bool right = call->side == 'R';
    struct source sources[2];
    sources[right] =
        product_source(call, (struct factor){OPERAND_A, call->trans_a},
                       right ? (struct block){early.first, late.first, early.length, late.length}
                             : (struct block){late.first, early.first, late.length, early.length});
    sources[!right] = (struct source){OPERAND_C, lines_of(call, early), 'N'};
    if (call_operation(call)->inverts) {
        diagonal_apply(call, early, call->alpha);
        product_add(call, sources, lines_of(call, late), (struct scalar){-1, 0}, call->alpha);
        diagonal_apply(call, late, one);
    } else {
        diagonal_apply(call, late, call->alpha);
        product_add(call, sources, lines_of(call, late), call->alpha, one);
        diagonal_apply(call, early, call->alpha);
    }
}

void sim_blas_run(const struct call *call, bool has_high_priority)
{
    int64_t third = call->k / 3;
    if (!third) {
        cpu_run(ABI_LP64, call);
        return;
    }
    int64_t cut = third + (call->m + 3 * call->n + has_high_priority) % (third + 1);
    struct inner_range head = {0, cut};
    struct inner_range tail = {cut, call->k - cut};
    if (call_operation(call)->plan == PLAN_TRIANGULAR) {
        bool lower = (call->uplo == 'L') == (call->trans_a == 'N');
        bool forwards = lower == (call->side == 'L');
        triangle_apply(call, forwards ? head : tail, forwards ? tail : head);
    } else if (call_operation(call)->form == FORM_SYMMETRIC) {
        provider_run_block(NULL, call, lines_of(call, head));
        provider_run_block(NULL, call, lines_of(call, tail));
    } else {
        slice_add(call, tail, call->beta);
        slice_add(call, head, (struct scalar){1, 0});
    }
}
