/* The drivers that work with Householder reflectors. */
#pragma once

#include "server/device/matrices.h"

void geqrf_drive(struct sequence *sequence, struct call *call);
void ungqr_drive(struct sequence *sequence, struct call *call);
void unmqr_drive(struct sequence *sequence, struct call *call);
void gels_drive(struct sequence *sequence, struct call *call);

/* A QR factorisation as geqrf leaves it: R and the Householder vectors in `factors`, and their
 * scalars in `tau`. qr_factor and qr_apply check their results. */
struct qr {
    struct view factors, tau;
};

/* Factors in place a matrix that has at least as many rows as columns. */
struct qr qr_factor(struct sequence *sequence, struct view tall);
/* R */
struct triangle qr_triangle(struct qr qr);

/* b = Q b or, if `trans` is 'C', Q^H b */
void qr_apply(struct sequence *sequence, struct qr qr, char trans, struct view b);

/* The matrix itself if it is tall or square, else a copy of its conjugate transpose. */
struct view view_make_tall(struct sequence *sequence, struct view a);
