/* The drivers that work with Householder reflectors. */
#pragma once

#include "server/device/matrices.h"

void geqrf_drive(struct sequence *sequence, struct call *call);
void ungqr_drive(struct sequence *sequence, struct call *call);
void unmqr_drive(struct sequence *sequence, struct call *call);
void gels_drive(struct sequence *sequence, struct call *call);

/* As geqrf leaves them. The functions below check their results. */
struct qr {
    struct view factors, tau;
};

/* Works in place, on a matrix that has at least as many rows as columns. */
struct qr qr_factor(struct sequence *sequence, struct view tall);
struct triangle qr_triangle(struct qr qr);

/* b = Q b, or with 'C' Q' b */
void qr_apply(struct sequence *sequence, struct qr qr, char trans, struct view b);

/* The matrix itself if it is tall or square, else a copy of its conjugate transpose. */
struct view view_make_tall(struct sequence *sequence, struct view a);
