/* The drivers for the SVD, and for least squares by the SVD. */
#pragma once

#include "server/device/sequence.h"

void gesvd_drive(struct sequence *sequence, struct call *call);
void gesdd_drive(struct sequence *sequence, struct call *call);
void gelss_drive(struct sequence *sequence, struct call *call);
