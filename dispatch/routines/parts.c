/* A block of C is at most a triangle and two rectangles, and a rectangle is a sum of products. */
#include "routines/parts.h"

#include "base/sizes.h"
#include "routines/names.h"
#include "routines/product.h"

static void part_add(struct parts *parts, struct call part, const struct call *call,
                     struct block block)
{
    part.routine = routine_of(part.op);
    part.matrix[OPERAND_C] = call_matrix_at(call, OPERAND_C, block);
    parts->calls[parts->count++] = part;
}

/* Adds the calls for a block of C that lies wholly in C's stored part. The inner dimension is cut
 * where a symmetric factor crosses its diagonal. */
static void rectangle_add(struct parts *parts, const struct call *call, struct block block)
{
    if (block.rows <= 0 || block.cols <= 0)
        return;
    int64_t cuts[] = {0, 0, call->k, call->k};
    if (call_operation(call)->form == FORM_SYMMETRIC) {
        cuts[1] = call->side == 'L' ? block.row : block.col;
        cuts[2] = cuts[1] + (call->side == 'L' ? block.rows : block.cols);
    }
    struct product product = product_of(call);
    struct scalar beta = call->beta;
    for (const struct term *term = product.terms; term < product.terms + product.count; term++) {
        for (int i = 0; i < 3; i++) {
            int64_t depth = cuts[i + 1] - cuts[i];
            if (depth == 0 && i != 1) /* with k = 0, the middle cut still scales C */
                continue;
            struct source sources[2] = {
                product_source(call, term->left,
                               (struct block){block.row, cuts[i], block.rows, depth}),
                product_source(call, term->right,
                               (struct block){cuts[i], block.col, depth, block.cols})};
            struct matrix matrices[2] = {
                call_matrix_at(call, sources[0].operand, sources[0].block),
                call_matrix_at(call, sources[1].operand, sources[1].block)};
            struct call part = product_call(call, sources, matrices);
            if (part.side)
                part.trans_a = part.trans_b = 0;
            part.alpha = term->alpha;
            part.beta = beta;
            part_add(parts, part, call, block);
            beta = (struct scalar){1, 0};
        }
    }
}

/* Adds the call for the triangle of C in rows and columns first to first + order - 1. */
static void triangle_add(struct parts *parts, const struct call *call, int64_t first, int64_t order)
{
    enum form form = call_operation(call)->form;
    struct block square = {first, first, order, order};
    if (form == FORM_GENERAL && order == 1) {
        rectangle_add(parts, call, square);
        return;
    }
    struct block lower = {first, 0};
    struct block further = {0, first};
    struct call part = *call;
    part.m = part.n = order;
    part.matrix[OPERAND_A] =
        call_matrix_at(call, OPERAND_A, call->trans_a == 'N' ? lower : further);
    if (form == FORM_RANK_2K)
        part.matrix[OPERAND_B] =
            call_matrix_at(call, OPERAND_B, call->trans_a == 'N' ? lower : further);
    if (form == FORM_GENERAL)
        part.matrix[OPERAND_B] =
            call_matrix_at(call, OPERAND_B, call->trans_b == 'N' ? further : lower);
    part_add(parts, part, call, square);
}

void parts_of_block(struct parts *parts, const struct call *call, struct block block)
{
    parts->count = 0;
    if (block.rows <= 0 || block.cols <= 0)
        return;
    if (call_operation(call)->plan == PLAN_TRIANGULAR) {
        struct call part = *call;
        part.m = block.rows;
        part.n = block.cols;
        part_add(parts, part, call, block);
        return;
    }
    int64_t bottom = block.row + block.rows;
    int64_t right = block.col + block.cols;
    int64_t first = max64(block.row, block.col);
    int64_t end = min64(bottom, right);
    char part = call_shape(call, OPERAND_C).part;
    if (!part || first >= end) {
        if (!part || (part == 'L') == (block.row > block.col))
            rectangle_add(parts, call, block);
        return;
    }
    /* The diagonal passes through the block in rows and columns first to end - 1. */
    triangle_add(parts, call, first, end - first);
    if (part == 'L') {
        rectangle_add(parts, call,
                      (struct block){block.row, block.col, block.rows, first - block.col});
        rectangle_add(parts, call, (struct block){end, first, bottom - end, end - first});
    } else {
        rectangle_add(parts, call, (struct block){block.row, end, block.rows, right - end});
        rectangle_add(parts, call,
                      (struct block){block.row, first, first - block.row, end - first});
    }
}

bool call_splits_into_columns(const struct call *call)
{
    return call_operation(call)->letters[FLAG_SIDE] ? call->side == 'L' : call->n >= call->m;
}
