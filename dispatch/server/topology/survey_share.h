/* One survey of the GPUs for all processes that would get the same answer. */
#pragma once

#include <stdbool.h>

#include "protocol/gpu.h"

/* The GPUs that this process may use, and their places. It may come from another of the user's
 * processes, if that is finding out the same at this moment. Returns whether this one asked the
 * driver. */
bool survey_obtain(struct survey *survey);
