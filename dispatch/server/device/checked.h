/* trsm and trmm, each followed by Freivalds' check of its result. Here `trans` may also be 'T'. */
#pragma once

#include "server/device/probe.h"

/* Probes measure errors row by row, and each right-hand side, a column, must be judged by its own
 * norm. So op(A) X = B is checked transposed: as X^H op(A)^H = B^H or, if `trans` is 'T', as X^T A
 * = B^T. These return the trans letter that X and B get there, and the letter that A gets. */
static inline char check_trans_of_solution(char trans)
{
    return trans == 'T' ? 'T' : 'C';
}

static inline char check_trans_of_matrix(char trans)
{
    return trans == 'N' ? 'C' : 'N';
}

/* b = inv(op(A)) b, or on side 'R' b inv(op(A)) */
void triangle_solve_checked(struct sequence *sequence, char side, char trans,
                            struct triangle triangle, struct view b);

/* b = op(A) b */
void triangle_multiply_checked(struct sequence *sequence, char trans, struct triangle triangle,
                               struct view b);
