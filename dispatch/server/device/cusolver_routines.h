/* The routines that an older cuSOLVER may lack. They are weak symbols, so the module loads without
 * them, and a missing routine's address is NULL. Every file that calls one must include this
 * header. */
#pragma once

#include <cusolverDn.h>

#include "routines/call.h"

/* Declarations that older headers lack, although the library found at run time may have the
 * routines. Deterministic mode came with CUDA 12.2. */
#if CUSOLVER_VERSION < 11500
typedef enum { CUSOLVER_DETERMINISTIC_RESULTS = 1 } cusolverDeterministicMode_t;
cusolverStatus_t cusolverDnSetDeterministicMode(cusolverDnHandle_t, cusolverDeterministicMode_t);
#endif

/* geev came with CUDA 12.6 update 2. */
#if CUSOLVER_VERSION < 11701
cusolverStatus_t cusolverDnXgeev_bufferSize(cusolverDnHandle_t, cusolverDnParams_t,
                                            cusolverEigMode_t, cusolverEigMode_t, int64_t,
                                            cudaDataType, const void *, int64_t, cudaDataType,
                                            const void *, cudaDataType, const void *, int64_t,
                                            cudaDataType, const void *, int64_t, cudaDataType,
                                            size_t *, size_t *);
cusolverStatus_t cusolverDnXgeev(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                                 cusolverEigMode_t, int64_t, cudaDataType, void *, int64_t,
                                 cudaDataType, void *, cudaDataType, void *, int64_t, cudaDataType,
                                 void *, int64_t, cudaDataType, void *, size_t, void *, size_t,
                                 int *);
#endif

#define ANY_TYPE TYPE_COUNT
#define NO_KERNEL OP_COUNT

/* A row for each routine, with the kernel and the type that need it. */
#define CUSOLVER_ROUTINES(ROW)                                    \
    ROW(cusolverDnSetDeterministicMode, NO_KERNEL, ANY_TYPE)      \
    ROW(cusolverDnSgetrf, OP_GETRF, F32)                          \
    ROW(cusolverDnSgetrf_bufferSize, OP_GETRF, F32)               \
    ROW(cusolverDnDgetrf, OP_GETRF, F64)                          \
    ROW(cusolverDnDgetrf_bufferSize, OP_GETRF, F64)               \
    ROW(cusolverDnCgetrf, OP_GETRF, C32)                          \
    ROW(cusolverDnCgetrf_bufferSize, OP_GETRF, C32)               \
    ROW(cusolverDnZgetrf, OP_GETRF, C64)                          \
    ROW(cusolverDnZgetrf_bufferSize, OP_GETRF, C64)               \
    ROW(cusolverDnSgetrs, OP_GETRS, F32)                          \
    ROW(cusolverDnDgetrs, OP_GETRS, F64)                          \
    ROW(cusolverDnCgetrs, OP_GETRS, C32)                          \
    ROW(cusolverDnZgetrs, OP_GETRS, C64)                          \
    ROW(cusolverDnXpotrf, OP_POTRF, ANY_TYPE)                     \
    ROW(cusolverDnXpotrf_bufferSize, OP_POTRF, ANY_TYPE)          \
    ROW(cusolverDnXpotrs, OP_POTRS, ANY_TYPE)                     \
    ROW(cusolverDnXsyevd, OP_HEEVD, ANY_TYPE)                     \
    ROW(cusolverDnXsyevd_bufferSize, OP_HEEVD, ANY_TYPE)          \
    ROW(cusolverDnXgeqrf, OP_GEQRF, ANY_TYPE)                     \
    ROW(cusolverDnXgeqrf_bufferSize, OP_GEQRF, ANY_TYPE)          \
    ROW(cusolverDnSorgqr, OP_UNGQR, F32)                          \
    ROW(cusolverDnSorgqr_bufferSize, OP_UNGQR, F32)               \
    ROW(cusolverDnDorgqr, OP_UNGQR, F64)                          \
    ROW(cusolverDnDorgqr_bufferSize, OP_UNGQR, F64)               \
    ROW(cusolverDnCungqr, OP_UNGQR, C32)                          \
    ROW(cusolverDnCungqr_bufferSize, OP_UNGQR, C32)               \
    ROW(cusolverDnZungqr, OP_UNGQR, C64)                          \
    ROW(cusolverDnZungqr_bufferSize, OP_UNGQR, C64)               \
    ROW(cusolverDnSormqr, OP_UNMQR, F32)                          \
    ROW(cusolverDnSormqr_bufferSize, OP_UNMQR, F32)               \
    ROW(cusolverDnDormqr, OP_UNMQR, F64)                          \
    ROW(cusolverDnDormqr_bufferSize, OP_UNMQR, F64)               \
    ROW(cusolverDnCunmqr, OP_UNMQR, C32)                          \
    ROW(cusolverDnCunmqr_bufferSize, OP_UNMQR, C32)               \
    ROW(cusolverDnZunmqr, OP_UNMQR, C64)                          \
    ROW(cusolverDnZunmqr_bufferSize, OP_UNMQR, C64)               \
    ROW(cusolverDnXgesvdp, OP_SVD_POLAR, ANY_TYPE)                \
    ROW(cusolverDnXgesvdp_bufferSize, OP_SVD_POLAR, ANY_TYPE)     \
    ROW(cusolverDnXgesvd, OP_SVD_BIDIAGONAL, ANY_TYPE)            \
    ROW(cusolverDnXgesvd_bufferSize, OP_SVD_BIDIAGONAL, ANY_TYPE) \
    ROW(cusolverDnXgeev, OP_GEEV, ANY_TYPE)                       \
    ROW(cusolverDnXgeev_bufferSize, OP_GEEV, ANY_TYPE)

#define PRAGMA(text) _Pragma(#text)
#define WEAKEN(routine, op, type) PRAGMA(weak routine)
CUSOLVER_ROUTINES(WEAKEN)

/* The name of a routine that this kernel needs and the library lacks, or NULL. */
const char *routine_missing_for(enum op op, enum type type);

/* The name of the index-th routine that the library lacks, from 0, or NULL past the last. */
const char *routine_missing(int index);
