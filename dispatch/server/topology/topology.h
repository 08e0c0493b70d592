/* Where the GPUs are in the machine, by hwloc. */
#pragma once

#include "protocol/gpu.h"

/* Lists every visible GPU, real or simulated as the settings say, with its NUMA node and nearby
 * cores. */
void topology_survey(struct survey *survey);

/* Drops the GPUs that BLASMUX_DEVICE does not name. */
void topology_select(struct survey *survey);

/* Finds the GPU with this index or UUID or, if `name` is NULL, the first that BLASMUX_DEVICE
 * allows. Logs a failure, and returns false. */
bool topology_find(const char *name, struct gpu *gpu);

/* Binds this process's threads, and the memory of the calling thread, to the GPU's NUMA node. */
void topology_bind(const struct gpu *gpu);
