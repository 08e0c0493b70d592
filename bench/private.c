/* A library for comparison: GEMM by cuBLAS in the process's own CUDA context, with copies from
 * pageable memory. It is what a program gets by calling cuBLAS itself. Each thread keeps its
 * handle, stream and device memory. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local cublasHandle_t handle;
static _Thread_local struct buffer {
    void *data;
    size_t bytes;
} buffers[3];

static void must(int status)
{
    if (status) {
        fprintf(stderr, "private: CUDA error %d\n", status);
        exit(EXIT_FAILURE);
    }
}

/* Grows `buffer` to hold the matrix, and returns its device address. Uploads nothing if `host` is
 * NULL. `size` is an element's bytes, here and below. */
static void *upload(struct buffer *buffer, const void *host, int rows, int cols, int ld, int size)
{
    size_t bytes = (size_t)rows * (size_t)cols * (size_t)size;
    if (bytes > buffer->bytes) {
        must((int)cudaFree(buffer->data));
        must((int)cudaMalloc(&buffer->data, bytes));
        buffer->bytes = bytes;
    }
    if (host)
        must((int)cublasSetMatrixAsync(rows, cols, size, host, ld, buffer->data, rows,
                                       cudaStreamPerThread));
    return buffer->data;
}

static cublasOperation_t operation_of(char trans)
{
    return trans == 'N' ? CUBLAS_OP_N : trans == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

static void gemm(int size, char trans_a, char trans_b, int m, int n, int k, const void *alpha,
                 const void *a, int lda, const void *b, int ldb, const void *beta, void *c, int ldc)
{
    static const char zero[16];
    if (!handle) {
        must((int)cublasCreate(&handle));
        must((int)cublasSetStream(handle, cudaStreamPerThread));
    }
    int rows_a = trans_a == 'N' ? m : k;
    int rows_b = trans_b == 'N' ? k : n;
    a = upload(&buffers[0], a, rows_a, m + k - rows_a, lda, size);
    b = upload(&buffers[1], b, rows_b, k + n - rows_b, ldb, size);
    void *result =
        upload(&buffers[2], memcmp(beta, zero, (size_t)size) != 0 ? c : NULL, m, n, ldc, size);
    cublasOperation_t x = operation_of(trans_a);
    cublasOperation_t y = operation_of(trans_b);
    must((int)(size == 4   ? cublasSgemm(handle, x, y, m, n, k, alpha, a, rows_a, b, rows_b, beta,
                                         result, m)
               : size == 8 ? cublasDgemm(handle, x, y, m, n, k, alpha, a, rows_a, b, rows_b, beta,
                                         result, m)
                           : cublasZgemm(handle, x, y, m, n, k, alpha, a, rows_a, b, rows_b, beta,
                                         result, m)));
    must((int)cublasGetMatrixAsync(m, n, size, result, m, c, ldc, cudaStreamPerThread));
    must((int)cudaStreamSynchronize(cudaStreamPerThread));
}

typedef void gemm_routine(const char *, const char *, const int *, const int *, const int *,
                          const void *, const void *, const int *, const void *, const int *,
                          const void *, void *, const int *);

#define GEMM(symbol, size)                                                                     \
    __attribute__((visibility("default"))) gemm_routine symbol;                                \
    void symbol(const char *trans_a, const char *trans_b, const int *m, const int *n,          \
                const int *k, const void *alpha, const void *a, const int *lda, const void *b, \
                const int *ldb, const void *beta, void *c, const int *ldc)                     \
    {                                                                                          \
        gemm(size, *trans_a, *trans_b, *m, *n, *k, alpha, a, *lda, b, *ldb, beta, c, *ldc);    \
    }

GEMM(sgemm_, 4)
GEMM(dgemm_, 8)
GEMM(zgemm_, 16)
