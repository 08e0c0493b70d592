/* The two shared objects that link with CUDA's libraries. Each is loaded only when needed, so that
 * the server starts, and can say what is wrong, on a machine that lacks those libraries. */
#pragma once

#include "server/device/device.h"

#define CUDA_MODULE "blasmux-cuda.so"
#define CUSOLVER_MODULE "blasmux-cusolver.so"

/* Calls the function s, d, c or z, whichever is for `type`, with the remaining arguments. */
#define BY_TYPE(type, s, d, c, z, ...) \
    ((type) == F32   ? s(__VA_ARGS__)  \
     : (type) == F64 ? d(__VA_ARGS__)  \
     : (type) == C32 ? c(__VA_ARGS__)  \
                     : z(__VA_ARGS__))

struct solver_module {
    /* As solver_open, solve and trouble in struct device. `stream` is a cudaStream_t whose context
     * is current. */
    int (*open)(void *stream);
    int (*solve)(void *stream, const struct call *call, struct workspace *workspace);
    const char *(*trouble)(void);
    /* The name of the index-th routine that the loaded cuSOLVER lacks, from 0, or NULL past the
     * last. */
    const char *(*missing)(int index);
};

__attribute__((visibility("default"))) extern const struct device device_cuda;
__attribute__((visibility("default"))) extern const struct solver_module device_cusolver;
