/* Lists the real or the simulated GPUs. Both leave the NUMA locality to topology.c. */
#pragma once

#include "protocol/gpu.h"

void survey_cuda(struct survey *survey);
void survey_sim(struct survey *survey);

/* Creates the GPU's primary context through the driver, without loading CUDA's runtime. A failure
 * is not reported: the runtime will fail too, and say why. */
void survey_cuda_context_make(const struct gpu *gpu);
