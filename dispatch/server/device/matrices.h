/* What drivers do with matrices on the device, each as a kernel or two of a sequence. */
#pragma once

#include "server/device/elements.h"

/* In this file `trans` is 'N', or 'C' for the conjugate transpose, and op() applies it. */
void view_copy(struct sequence *sequence, struct view to, char trans, struct view from);
void view_zero(struct sequence *sequence, struct view view);
void view_set_identity(struct sequence *sequence, struct view view);

/* to = to_weight to + from_weight op(from) */
void view_add(struct sequence *sequence, struct view to, double to_weight, char trans,
              struct view from, double from_weight);

/* Multiplies each row (side 'L') or each column ('R') by its factor. */
void view_scale(struct sequence *sequence, struct view view, char side,
                const struct scalar *factors);

/* As view_scale, with the factors in a column on the device. */
void view_scale_by(struct sequence *sequence, struct view view, char side, struct view diagonal);

/* c = op(a) op(b) */
void view_multiply(struct sequence *sequence, struct view c, char trans_a, struct view a,
                   char trans_b, struct view b);

/* A Hermitian matrix, of which only the triangle `uplo` is read. */
struct hermitian {
    struct view view;
    char uplo;
};

/* c = a b + beta c */
void hermitian_multiply(struct sequence *sequence, struct view c, double beta, struct hermitian a,
                        struct view b);

struct triangle {
    struct view view;
    char uplo, diag;
};

/* trmm and trsm: multiply b in place by op(triangle), or by its inverse, from `side`. */
void triangle_multiply(struct sequence *sequence, char side, char trans, struct triangle triangle,
                       struct view b);
void triangle_solve(struct sequence *sequence, char side, char trans, struct triangle triangle,
                    struct view b);

/* c = op(a) b for a trapezoid a: a lower triangle may also be tall, and an upper one wide. */
void trapezoid_multiply(struct sequence *sequence, struct view c, char trans, struct triangle a,
                        struct view b);

/* Fails the sequence with -EDOM if the diagonal has a zero, where LAPACK gives an `info`. */
void triangle_require_nonsingular(struct sequence *sequence, struct triangle triangle);
