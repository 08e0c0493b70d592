/* The drivers that rest on singular values. */
#pragma once

#include "server/device/sequence.h"

void gesvd_drive(struct sequence *sequence, struct call *call);
void gesdd_drive(struct sequence *sequence, struct call *call);
void gelss_drive(struct sequence *sequence, struct call *call);
