/* The driver for the eigenproblem of any square matrix. */
#pragma once

#include "server/device/sequence.h"

void geev_drive(struct sequence *sequence, struct call *call);
