/* The drivers for linear systems and inverses. */
#pragma once

#include "server/device/matrices.h"

void getrf_drive(struct sequence *sequence, struct call *call);
void getrs_drive(struct sequence *sequence, struct call *call);
void gesv_drive(struct sequence *sequence, struct call *call);
void potrf_drive(struct sequence *sequence, struct call *call);
void potrs_drive(struct sequence *sequence, struct call *call);
void posv_drive(struct sequence *sequence, struct call *call);
void getri_drive(struct sequence *sequence, struct call *call);
void potri_drive(struct sequence *sequence, struct call *call);
void trtri_drive(struct sequence *sequence, struct call *call);
void trtrs_drive(struct sequence *sequence, struct call *call);

/* potrf in place, with a check of the factor. */
void cholesky_factor(struct sequence *sequence, struct hermitian a);

/* trtri in place, with a check of the inverse. It sets the other triangle to zero. */
void triangle_invert_in_place(struct sequence *sequence, struct triangle triangle);
