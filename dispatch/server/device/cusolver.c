/* Launches LAPACK kernels through cuSOLVER. Each calling thread has its own handles. */
#include <cuda_runtime_api.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/device/cusolver_kernels.h"
#include "server/device/cusolver_routines.h"
#include "server/device/modules.h"

static _Thread_local struct cusolver_handles handles;
static _Thread_local char last_trouble[80];

static int fail(int error, const char *what, int status)
{
    snprintf(last_trouble, sizeof last_trouble, "cuSOLVER %s (status %d)", what, status);
    return error;
}

/* Asks for bitwise reproducible results, if this cuSOLVER has the setting. */
static int determinism_ask(cusolverDnHandle_t solver)
{
    return cusolverDnSetDeterministicMode
               ? (int)cusolverDnSetDeterministicMode(solver, CUSOLVER_DETERMINISTIC_RESULTS)
               : 0;
}

/* Makes this thread's handles on first use. After a failure, those already made are kept for the
 * next try. */
static int handles_open(void *stream)
{
    if (handles.stream)
        return 0;
    int status = 0;
    if ((!handles.solver && (status = (int)cusolverDnCreate(&handles.solver))) ||
        (!handles.params && (status = (int)cusolverDnCreateParams(&handles.params))) ||
        (!handles.info && (status = (int)cudaMalloc((void **)&handles.info, sizeof(int)))) ||
        (status = (int)cusolverDnSetStream(handles.solver, stream)) ||
        (status = determinism_ask(handles.solver)))
        return fail(-ENOMEM, "could not start", status);
    handles.stream = stream;
    return 0;
}

static struct cusolver_arguments arguments_describe(const struct call *call)
{
    static const cudaDataType types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    bool conjugate = call->trans_a == 'C' && type_is_complex(call->type);
    const struct matrix *matrix = call->matrix;
    return (struct cusolver_arguments){
        .own = handles,
        .call = call,
        .type = types[call->type],
        .real = type_is_single(call->type) ? CUDA_R_32F : CUDA_R_64F,
        .side = call->side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
        .uplo = call->uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
        .trans = call->trans_a == 'N' ? CUBLAS_OP_N
                 : conjugate          ? CUBLAS_OP_C
                                      : CUBLAS_OP_T,
        .m = (int)call->m,
        .n = (int)call->n,
        .k = (int)call->k,
        .lda = (int)matrix[OPERAND_A].ld,
        .ldc = (int)matrix[OPERAND_C].ld,
        .ldd = (int)matrix[OPERAND_D].ld,
        .a = matrix[OPERAND_A].data,
        .b = matrix[OPERAND_B].data,
        .c = matrix[OPERAND_C].data,
        .d = matrix[OPERAND_D].data,
    };
}

static int kernel_run(const struct cusolver_kernel *kernel, struct cusolver_arguments *arguments)
{
    int info = 0;
    cudaStream_t stream = handles.stream;
    int status = (int)cudaMemsetAsync(handles.info, 0, sizeof info, stream);
    status = status ? status : (int)kernel->run(arguments);
    /* Synchronise even after a failure, since part of the work may have been queued. */
    int waited =
        (int)cudaMemcpyAsync(&info, handles.info, sizeof info, cudaMemcpyDeviceToHost, stream);
    waited |= (int)cudaStreamSynchronize(stream);
    if (status || waited || info < 0)
        return fail(-EIO, "failed", status ? status : waited ? waited : info);
    return info || arguments->perturbation != 0 ? -EDOM : 0;
}

static int cusolver_solve(void *stream, const struct call *call, struct workspace *workspace)
{
    const struct cusolver_kernel *kernel = &cusolver_kernels[call->op];
    const char *missing = kernel->run ? routine_missing_for(call->op, call->type) : "this routine";
    if (missing) {
        snprintf(last_trouble, sizeof last_trouble, "cuSOLVER lacks %s", missing);
        return -ENOSYS;
    }
    int error = handles_open(stream);
    if (error)
        return error;
    struct cusolver_arguments arguments = arguments_describe(call);
    int status = kernel->query ? (int)kernel->query(&arguments) : 0;
    if (status || arguments.length < 0)
        return fail(-E2BIG, "refuses a problem of this size", status);
    arguments.device_bytes += (size_t)(arguments.length * type_bytes(call->type));
    if (!workspace->base) {
        workspace->bytes = (int64_t)arguments.device_bytes;
        return 0;
    }
    arguments.work = workspace->base;
    arguments.host_work = malloc(arguments.host_bytes + 1);
    if (!arguments.host_work || (int64_t)arguments.device_bytes > workspace->bytes)
        error = fail(-ENOMEM, "has too little workspace", 0);
    else
        error = kernel_run(kernel, &arguments);
    free(arguments.host_work);
    return error;
}

static const char *cusolver_trouble(void)
{
    return last_trouble;
}

const struct solver_module device_cusolver = {handles_open, cusolver_solve, cusolver_trouble,
                                              routine_missing};
