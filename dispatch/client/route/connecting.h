/* When a process that has no channel should get one. */
#pragma once

#include "client/route/estimate.h"

/* The panels to cut a call into while a server starts, or 0 if it is to stay whole. */
int model_head_start_panels(const struct call *call, const struct estimate *estimate);

/* For a call that would gain. Adds the gain to those missed before, and returns whether they now
 * outweigh what connecting costs. */
bool model_favours_connecting(const struct estimate *estimate);
