/* The real device: one CUDA context, and a cuBLAS workspace for each compute stream. The compute
 * streams share one cuBLAS handle, since a handle costs tens of MiB of device memory and only the
 * engine uses them. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "protocol/wire.h"
#include "server/device/cuda_blas.h"
#include "server/device/cuda_memory.h"
#include "server/device/modules.h"

/* The workspace sizes that cuBLAS recommends: the large for Hopper, the small for earlier GPUs.
 * Express streams get the small. */
#define LARGE_WORKSPACE_BYTES (32 * MIB)
#define SMALL_WORKSPACE_BYTES (4 * MIB)
_Static_assert(SMALL_WORKSPACE_BYTES / 2 >= 4 * sizeof(cuDoubleComplex) * STEP_MAX_EDGE,
               "trmm needs room for two rows and their product");

static struct cuda_stream {
    struct blas_stream blas;
    cudaEvent_t stamps[STREAM_STAMPS];
} streams[STREAM_LIMIT];

/* Each stream's last completion mark. They lie in pinned host memory, where the GPU writes them. */
static struct mark {
    _Alignas(64) _Atomic uint32_t value;
} * marks;

static int ordinal;
/* Never has a kernel or a copy, so a query or an event on it does not wait. */
static cudaStream_t idle_stream;
static CUresult (*stream_write)(CUstream, CUdeviceptr, cuuint32_t, unsigned);
static _Thread_local char last_trouble[TROUBLE_BYTES];

static int fail(int error, const char *text)
{
    snprintf(last_trouble, sizeof last_trouble, "%s", text);
    return error;
}

static int checked(cudaError_t error)
{
    if (error == cudaSuccess)
        return 0;
    cudaGetLastError();
    return fail(error == cudaErrorDevicesUnavailable ? -EBUSY
                : error == cudaErrorMemoryAllocation ? -ENOMEM
                                                     : -EIO,
                cudaGetErrorString(error));
}

/* Selects the GPU for the calling thread, since CUDA's runtime keeps that choice per thread. */
static int thread_enter(void)
{
    static _Thread_local bool entered;
    int error = entered ? 0 : checked(cudaSetDevice(ordinal));
    entered = !error;
    return error;
}

static int blas_open(struct blas_stream *own, cublasHandle_t handle, int64_t workspace_bytes)
{
    int error = own->workspace ? 0 : checked(cudaMalloc(&own->workspace, (size_t)workspace_bytes));
    own->workspace_bytes = (size_t)workspace_bytes;
    own->handle = error ? NULL : handle;
    return error;
}

static int handle_create(cublasHandle_t *handle)
{
    cublasStatus_t status = *handle ? CUBLAS_STATUS_SUCCESS : cublasCreate(handle);
    return status ? fail(status == CUBLAS_STATUS_ALLOC_FAILED ? -ENOMEM : -EIO,
                         cublasGetStatusString(status))
                  : 0;
}

static int cuda_open(const struct gpu *gpu, int compute_streams)
{
    ordinal = gpu->index;
    cublasHandle_t handle = NULL;
    int lowest = 0;
    int highest = 0;
    int error = 0;
    if ((error = thread_enter()) || (error = handle_create(&handle)) ||
        (error = checked(
             cudaHostAlloc((void **)&marks, STREAM_LIMIT * sizeof *marks, cudaHostAllocMapped))) ||
        (error = checked(cudaDeviceGetStreamPriorityRange(&lowest, &highest))) ||
        (error = checked(cudaStreamCreateWithFlags(&idle_stream, cudaStreamNonBlocking))))
        return error;
    memset(marks, 0, STREAM_LIMIT * sizeof *marks);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    *(void **)&stream_write = dlsym(driver, "cuStreamWriteValue32_v2");
    if (!stream_write || !mapped_memory_open(driver, ordinal))
        return fail(-EIO, "the NVIDIA driver is too old");
    for (int i = 0; i < STREAM_COMPUTE + 2 * compute_streams && !error; i++) {
        bool express = i >= STREAM_COMPUTE + compute_streams;
        struct blas_stream *own = &streams[i].blas;
        error = checked(
            cudaStreamCreateWithPriority(&own->stream, cudaStreamNonBlocking,
                                         express || i == STREAM_SHORT_SOLVER ? highest : lowest));
        if (!error && i >= STREAM_COMPUTE)
            error = blas_open(own, handle, express ? SMALL_WORKSPACE_BYTES : LARGE_WORKSPACE_BYTES);
    }
    return error;
}

static const char *cuda_trouble(void)
{
    return last_trouble;
}

static int cuda_check(void)
{
    cudaError_t error = cudaStreamQuery(idle_stream);
    return error == cudaErrorNotReady ? 0 : checked(error);
}

static char *cuda_allocate(int64_t bytes)
{
    char *memory = NULL;
    /* The cast is valid: cudaError_t and CUresult use the same numbers. */
    return thread_enter() || checked((cudaError_t)mapped_memory_allocate(bytes, &memory)) ? NULL
                                                                                          : memory;
}

static void cuda_release(char *memory, int64_t bytes)
{
    if (thread_enter() == 0)
        mapped_memory_release(memory, bytes);
}

static char *cuda_pin(char *memory, int64_t bytes)
{
    void *address = NULL;
    if (thread_enter() || checked(cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterMapped)))
        return NULL;
    if (checked(cudaHostGetDevicePointer(&address, memory, 0)))
        cudaHostUnregister(memory);
    return address;
}

static void cuda_unpin(char *memory, int64_t bytes)
{
    (void)bytes;
    if (thread_enter() == 0)
        checked(cudaHostUnregister(memory));
}

static int cuda_copy(int stream, const struct transfer *transfer)
{
    bool up = transfer->upload;
    char *to = up ? transfer->device : transfer->host;
    const char *from = up ? transfer->host : transfer->device;
    enum cudaMemcpyKind kind = up ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    size_t width = (size_t)transfer->width;
    if (transfer->height == 1)
        return checked(cudaMemcpyAsync(to, from, width, kind, streams[stream].blas.stream));
    return checked(
        cudaMemcpy2DAsync(to, (size_t)(up ? transfer->device_pitch : transfer->host_pitch), from,
                          (size_t)(up ? transfer->host_pitch : transfer->device_pitch), width,
                          (size_t)transfer->height, kind, streams[stream].blas.stream));
}

static int cuda_run(int stream, const struct call *call, bool tf32)
{
    const char *trouble = "";
    int error = blas_launch(&streams[stream].blas, call, tf32, &trouble);
    return error ? fail(error, trouble) : 0;
}

/* cuStreamWriteValue32 puts a memory fence before its write. So a thread that reads the mark in
 * cuda_marked also sees all that the stream wrote before it. */
static int cuda_mark(int stream, uint32_t value)
{
    if (stream_write(streams[stream].blas.stream, (uintptr_t)&marks[stream].value, value, 0) ==
        CUDA_SUCCESS)
        return 0;
    return fail(-EIO, "the driver refused to queue a completion mark");
}

static uint32_t cuda_marked(int stream)
{
    return atomic_load_explicit(&marks[stream].value, memory_order_acquire);
}

static int cuda_stamp(int stream, int index)
{
    cudaEvent_t *event = &streams[stream].stamps[index];
    int error = *event ? 0 : checked(cudaEventCreate(event));
    return error ? error : checked(cudaEventRecord(*event, streams[stream].blas.stream));
}

/* CUDA events give only time differences, as floats. So stamps are measured from `anchor`, an event
 * whose host time is known, which is renewed every 2 s before the differences lose digits. */
static int64_t cuda_stamp_ns(int stream, int index)
{
    static cudaEvent_t anchor;
    static int64_t anchor_ns;
    if (!anchor || clock_now_ns() - anchor_ns > 2 * SECOND) {
        if (!anchor)
            cudaEventCreate(&anchor);
        cudaEventRecord(anchor, idle_stream);
        cudaEventSynchronize(anchor);
        anchor_ns = clock_now_ns();
    }
    float milliseconds = 0;
    cudaEventSynchronize(streams[stream].stamps[index]);
    cudaEventElapsedTime(&milliseconds, anchor, streams[stream].stamps[index]);
    return anchor_ns + (int64_t)((double)milliseconds * 1e6);
}

/* A solver's thread has a cuBLAS handle and a workspace of its own. */
static int solver_blas_open(int stream)
{
    static _Thread_local cublasHandle_t handle;
    struct blas_stream *own = &streams[stream].blas;
    int error = thread_enter();
    if (!error && !own->handle && !(error = handle_create(&handle)))
        error = blas_open(own, handle, LARGE_WORKSPACE_BYTES);
    return error;
}

static solver_loader *cusolver_loader;
static const struct solver_module *_Atomic cusolver;

static void cuda_solver_loader_set(solver_loader *load)
{
    cusolver_loader = load;
}

static int cusolver_load(void)
{
    if (!cusolver) {
        const struct solver_module *module = cusolver_loader(last_trouble, sizeof last_trouble);
        if (!module)
            return -ENOSYS;
        cusolver = module;
    }
    return thread_enter();
}

static int cusolver_checked(int error)
{
    return error ? fail(error, cusolver->trouble()) : 0;
}

static int cuda_solver_open(int stream)
{
    int error = cusolver_load();
    error = error ? error : cusolver_checked(cusolver->open(streams[stream].blas.stream));
    return error ? error : solver_blas_open(stream);
}

static int cuda_solve(int stream, const struct call *call, struct workspace *workspace)
{
    if (blas_has(call->op) && !workspace->base)
        return 0;
    if (blas_has(call->op)) {
        int error = solver_blas_open(stream);
        return error ? error : cuda_run(stream, call, false);
    }
    int error = cusolver_load();
    return error ? error
                 : cusolver_checked(cusolver->solve(streams[stream].blas.stream, call, workspace));
}

const struct device device_cuda = {
    .solver_loader_set = cuda_solver_loader_set,
    .open = cuda_open,
    .trouble = cuda_trouble,
    .check = cuda_check,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .pin = cuda_pin,
    .unpin = cuda_unpin,
    .copy = cuda_copy,
    .run = cuda_run,
    .mark = cuda_mark,
    .stamp = cuda_stamp,
    .marked = cuda_marked,
    .stamp_ns = cuda_stamp_ns,
    .solver_open = cuda_solver_open,
    .solve = cuda_solve,
};
