/* The kernels that cuBLAS provides. */
#pragma once

#include <cublas_v2.h>

#include "routines/call.h"

struct blas_stream {
    cudaStream_t stream;
    cublasHandle_t handle; /* which all of one thread's streams share */
    void *workspace;
    size_t workspace_bytes;
};

/* Whether blas_launch has a kernel for the operation. */
bool blas_has(enum op op);

/* Queues a kernel. Returns 0, or -errno and sets *trouble to cuBLAS's text. */
int blas_launch(const struct blas_stream *own, const struct call *call, bool tf32,
                const char **trouble);
