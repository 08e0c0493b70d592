/* Triangular solves and products that check their own results. Here `trans` may also be 'T'. */
#pragma once

#include "server/device/probe.h"

/* To check op(A) X = B, each side is mirrored, so that every right-hand side is judged by its own
 * size: X' op(A)' = B'. These give the letters for X and B, and for A. */
static inline char check_trans_of_solution(char trans)
{
    return trans == 'T' ? 'T' : 'C';
}

static inline char check_trans_of_matrix(char trans)
{
    return trans == 'N' ? 'C' : 'N';
}

void triangle_solve_checked(struct sequence *sequence, char side, char trans,
                            struct triangle triangle, struct view b);

/* From the left. */
void triangle_multiply_checked(struct sequence *sequence, char trans, struct triangle triangle,
                               struct view b);
