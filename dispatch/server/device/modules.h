/* The two modules that see CUDA. Each is loaded only when needed, so that the server starts, and
 * can say what is wrong, on a machine that lacks their libraries. */
#pragma once

#include "server/device/device.h"

#define CUDA_MODULE "blasmux-cuda.so"
#define CUSOLVER_MODULE "blasmux-cusolver.so"

/* Calls the one of four functions that has the type. */
#define BY_TYPE(type, s, d, c, z, ...) \
    ((type) == F32   ? s(__VA_ARGS__)  \
     : (type) == F64 ? d(__VA_ARGS__)  \
     : (type) == C32 ? c(__VA_ARGS__)  \
                     : z(__VA_ARGS__))

struct solver_module {
    /* As in struct device. They take a cudaStream_t whose context is current. */
    int (*open)(void *stream);
    int (*solve)(void *stream, const struct call *call, struct workspace *workspace);
    const char *(*trouble)(void);
    /* The routines that the loaded cuSOLVER lacks, counted from 0, and then NULL. */
    const char *(*missing)(int index);
};

__attribute__((visibility("default"))) extern const struct device device_cuda;
__attribute__((visibility("default"))) extern const struct solver_module device_cusolver;
