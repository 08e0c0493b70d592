/* The eigenproblem as a plain CUDA program would solve it, copies included. Nothing is freed: the
 * process is about to end, and freeing would count in the call's time. */
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/first_solve/solve.h"

static void must(int status)
{
    if (status) {
        fprintf(stderr, "first_solve_cuda: error %d; is there a GPU?\n", status);
        exit(EXIT_FAILURE);
    }
}

static void *device_allocate(size_t bytes)
{
    void *memory = NULL;
    must((int)cudaMalloc(&memory, bytes));
    return memory;
}

void eigenproblem_solve(int order, double *a, double *values)
{
    const cusolverEigMode_t job = CUSOLVER_EIG_MODE_VECTOR;
    const cublasFillMode_t triangle = CUBLAS_FILL_MODE_LOWER;
    size_t values_bytes = (size_t)order * sizeof *values;
    size_t a_bytes = (size_t)order * values_bytes;
    double *device_a = device_allocate(a_bytes);
    double *device_values = device_allocate(values_bytes);
    int *device_info = device_allocate(sizeof *device_info);
    cusolverDnHandle_t handle = NULL;
    must((int)cusolverDnCreate(&handle));
    int work_length = 0;
    must((int)cusolverDnDsyevd_bufferSize(handle, job, triangle, order, device_a, order,
                                          device_values, &work_length));
    double *work = device_allocate((size_t)work_length * sizeof *work);

    int info = 0;
    must((int)cudaMemcpy(device_a, a, a_bytes, cudaMemcpyHostToDevice));
    must((int)cusolverDnDsyevd(handle, job, triangle, order, device_a, order, device_values, work,
                               work_length, device_info));
    must((int)cudaMemcpy(a, device_a, a_bytes, cudaMemcpyDeviceToHost));
    must((int)cudaMemcpy(values, device_values, values_bytes, cudaMemcpyDeviceToHost));
    must((int)cudaMemcpy(&info, device_info, sizeof info, cudaMemcpyDeviceToHost));
    must(info);
}
