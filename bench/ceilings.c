/* Prints this node's peak rates as JSON, in bytes or flops per second: the link to the GPU, GEMM on
 * data that is already there, and host memory copies, alone and while the link is busy. With an
 * argument, it instead keeps the GPU busy until its standard input closes. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "client/copy/column.h"

#define LINK_BYTES (256 * MIB)
#define COPY_BYTES (128 * MIB)

enum { EDGE = 4096, TRIES = 5, MAX_COPIERS = 256 };

static cudaStream_t streams[2];
static cublasHandle_t handle;
static char *host, *on_device;

static void must(int status)
{
    if (status) {
        fprintf(stderr, "ceilings: error %d; is there a GPU?\n", status);
        exit(EXIT_FAILURE);
    }
}

enum probe { UP, DOWN, BOTH, SGEMM, DGEMM, ZGEMM };

static void probe_launch(enum probe probe)
{
    const cuDoubleComplex one = {1, 0};
    const cuDoubleComplex zero = {0, 0};
    void *c = on_device + LINK_BYTES;
    if (probe == UP || probe == BOTH)
        must((int)cudaMemcpyAsync(on_device, host, LINK_BYTES, cudaMemcpyHostToDevice, streams[0]));
    if (probe == DOWN || probe == BOTH)
        must((int)cudaMemcpyAsync(host + LINK_BYTES, c, LINK_BYTES, cudaMemcpyDeviceToHost,
                                  streams[1]));
    const void *a = on_device;
    if (probe == SGEMM)
        must((int)cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, EDGE, EDGE, EDGE, &(float){1}, a,
                              EDGE, a, EDGE, &(float){0}, c, EDGE));
    if (probe == DGEMM)
        must((int)cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, EDGE, EDGE, EDGE, &one.x, a, EDGE,
                              a, EDGE, &zero.x, c, EDGE));
    if (probe == ZGEMM)
        must((int)cublasZgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, EDGE, EDGE, EDGE, &one, a, EDGE, a,
                              EDGE, &zero, c, EDGE));
}

/* Returns the best rate of TRIES tries: bytes per second in one direction, or flops per second. */
static double probe_rate(enum probe probe)
{
    int64_t best_ns = FOREVER;
    for (int i = 0; i < TRIES; i++) {
        int64_t start_ns = clock_now_ns();
        probe_launch(probe);
        must((int)cudaDeviceSynchronize());
        best_ns = min64(best_ns, clock_now_ns() - start_ns);
    }
    double work =
        probe <= BOTH ? (double)LINK_BYTES : (probe == ZGEMM ? 8.0 : 2.0) * EDGE * EDGE * EDGE;
    return work / (double)best_ns * 1e9;
}

static pthread_barrier_t together;

/* One copying thread. Its even tries use memcpy, and its odd ones non-temporal stores. */
static void *copier_run(void *unused)
{
    const int64_t quarter = COPY_BYTES / 4;
    char *memory = malloc(2 * COPY_BYTES);
    must(!memory);
    memset(memory, 1, 2 * COPY_BYTES);
    for (int i = 0; i < 2 * TRIES; i++) {
        pthread_barrier_wait(&together);
        if (i % 2)
            columns_stream(&(struct columns){memory, memory + COPY_BYTES, quarter, quarter, quarter,
                                             4, column_vectors()});
        else
            memcpy(memory, memory + COPY_BYTES, COPY_BYTES);
        column_fence();
        pthread_barrier_wait(&together);
    }
    free(memory);
    return unused;
}

/* Queues transfers of COPY_BYTES, as much as one copier moves. Two thirds go to the GPU and one
 * third back, as with the operands of a square GEMM. */
static void link_load(void)
{
    const size_t third = COPY_BYTES / 3 / MIB * MIB;
    must((int)cudaMemcpyAsync(on_device, host, COPY_BYTES - third, cudaMemcpyHostToDevice,
                              streams[0]));
    must((int)cudaMemcpyAsync(host + LINK_BYTES, on_device + LINK_BYTES, third,
                              cudaMemcpyDeviceToHost, streams[1]));
}

/* Returns the best total rate of `count` copiers, in bytes per second. With `beside_link`, the link
 * carries as many bytes meanwhile. */
static double copy_rate(int count, bool beside_link)
{
    pthread_t threads[MAX_COPIERS];
    pthread_barrier_init(&together, NULL, (unsigned)count + 1);
    for (int i = 0; i < count; i++)
        must(pthread_create(&threads[i], NULL, copier_run, NULL));
    int64_t best_ns = FOREVER;
    for (int i = 0; i < 2 * TRIES; i++) {
        /* Timed from before the barrier: this thread may get no core until the others are done. */
        int64_t start_ns = clock_now_ns();
        for (int j = 0; beside_link && j < count; j++)
            link_load();
        pthread_barrier_wait(&together);
        pthread_barrier_wait(&together);
        must((int)cudaDeviceSynchronize());
        best_ns = min64(best_ns, clock_now_ns() - start_ns);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&together);
    return (double)count * (double)COPY_BYTES / (double)best_ns * 1e9;
}

int main(int argc, char **argv)
{
    (void)argv;
    must((int)cudaMallocHost((void **)&host, 2 * LINK_BYTES));
    must((int)cudaMalloc((void **)&on_device, 2 * LINK_BYTES));
    must((int)cublasCreate(&handle));
    for (int i = 0; i < 2; i++)
        must((int)cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
    /* A GPU is faster on zeros than on real data. */
    for (int64_t i = 0; i < LINK_BYTES / 8; i++)
        ((double *)host)[i] = (double)(i * 2654435761 % 1000003) / 1e6 - 0.5;
    double up = probe_rate(UP);
    if (argc > 1) {
        puts("busy");
        fflush(stdout);
        while (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) == 0) {
            cudaEvent_t done = NULL;
            must((int)cudaEventCreateWithFlags(&done, cudaEventBlockingSync));
            for (int i = 0; i < 16; i++)
                probe_launch(ZGEMM);
            must((int)cudaEventRecord(done, NULL));
            must((int)cudaEventSynchronize(done));
            must((int)cudaEventDestroy(done));
        }
        return EXIT_SUCCESS;
    }
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    struct cudaDeviceProp properties;
    must((int)cudaGetDeviceProperties(&properties, 0));
    printf("{\"gpu\": \"%s\", \"cores\": %d, \"up\": %.0f, \"down\": %.0f, \"both\": %.0f, ",
           properties.name, CPU_COUNT(&cores), up, probe_rate(DOWN), probe_rate(BOTH));
    printf("\"cuda\": \"%d.%d\", ", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    printf("\"s\": %.0f, \"d\": %.0f, \"z\": %.0f, ", probe_rate(SGEMM), probe_rate(DGEMM),
           probe_rate(ZGEMM));
    int copiers = (int)min64(CPU_COUNT(&cores), MAX_COPIERS);
    printf("\"copy_one\": %.0f, \"copy\": %.0f, \"together\": %.0f}\n", copy_rate(1, false),
           copy_rate(copiers, false), copy_rate(copiers, true));
    return EXIT_SUCCESS;
}
