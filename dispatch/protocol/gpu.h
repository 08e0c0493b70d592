/* What is known of the machine's GPUs without opening them. */
#pragma once

#include <sched.h>
#include <stdint.h>
#include <string.h>

#include "settings/settings.h"

enum { UUID_BYTES = 48, GPU_HIDDEN = -1 };

enum compute_mode { COMPUTE_SHARED, COMPUTE_EXCLUSIVE, COMPUTE_PROHIBITED };

struct gpu {
    char uuid[UUID_BYTES];
    char name[64];
    char pci[16];
    int32_t index;        /* within CUDA_VISIBLE_DEVICES; GPU_HIDDEN if that leaves it out */
    int32_t compute_mode; /* an enum compute_mode */
    int32_t numa_node;    /* -1 if it is equally near to several */
    int32_t simulated;
    int64_t memory_bytes;
    double single_flops, double_flops; /* per ns; nominal for the model, never measured */
    cpu_set_t near, package;           /* the processors of its NUMA node, and of its socket */
};

/* The GPUs that CUDA_VISIBLE_DEVICES and BLASMUX_DEVICE leave. */
struct survey {
    int32_t count;
    int32_t driver_version; /* 13000 for CUDA 13.0; 0 without a driver */
    char trouble[200];      /* why `count` is 0 */
    cpu_set_t machine;      /* the processors of the job's cpuset */
    struct gpu gpus[MAX_GPUS];
};

/* Whether two GPUs are of one model, and so give the same bits. A MIG instance has its profile in
 * its name. */
static inline bool gpus_are_alike(const struct gpu *one, const struct gpu *other)
{
    return one->memory_bytes == other->memory_bytes && strcmp(one->name, other->name) == 0;
}

enum { GPU_FARTHEST = 2 };

/* 0 if one of the processors is on the GPU's NUMA node, 1 if on its socket, else 2. */
static inline int gpu_distance(const struct gpu *gpu, const cpu_set_t *processors)
{
    cpu_set_t near;
    cpu_set_t package;
    CPU_AND(&near, &gpu->near, processors);
    CPU_AND(&package, &gpu->package, processors);
    return CPU_COUNT(&near) ? 0 : CPU_COUNT(&package) ? 1 : GPU_FARTHEST;
}
