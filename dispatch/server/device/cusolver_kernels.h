/* cuSOLVER's routines, each beside its workspace query. */
#pragma once

#include <cusolverDn.h>

#include "routines/call.h"

struct cusolver_handles {
    cudaStream_t stream; /* set last, once the rest is ready */
    cusolverDnHandle_t solver;
    cusolverDnParams_t params;
    int *info; /* on the device */
};

/* A call in cuSOLVER's terms. Pointers are untyped so that one argument list fits every type. */
struct cusolver_arguments {
    struct cusolver_handles own;
    const struct call *call;
    cudaDataType type, real;
    cublasSideMode_t side;
    cublasFillMode_t uplo;
    cublasOperation_t trans;
    int m, n, k, lda, ldc, ldd;
    void *a, *b, *c, *d;

    /* The workspace. A query of the 64-bit API sets the bytes, and one of the older API sets
     * `length`, in elements. */
    size_t device_bytes, host_bytes;
    int length;
    void *work, *host_work;
    double perturbation; /* by how much gesvdp had to perturb its input, or 0 */
};

struct cusolver_kernel {
    cusolverStatus_t (*query)(struct cusolver_arguments *x); /* NULL if it needs no workspace */
    cusolverStatus_t (*run)(struct cusolver_arguments *x);
};

extern const struct cusolver_kernel cusolver_kernels[OP_COUNT];
