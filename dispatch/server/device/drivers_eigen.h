/* The drivers for Hermitian eigenproblems. */
#pragma once

#include "server/device/sequence.h"

void heevd_drive(struct sequence *sequence, struct call *call);
void heevx_drive(struct sequence *sequence, struct call *call);
void hegvd_drive(struct sequence *sequence, struct call *call);
void hegvx_drive(struct sequence *sequence, struct call *call);
void hegst_drive(struct sequence *sequence, struct call *call);
void hegv_inverting_drive(struct sequence *sequence, struct call *call);
void hegv_inverted_drive(struct sequence *sequence, struct call *call);
