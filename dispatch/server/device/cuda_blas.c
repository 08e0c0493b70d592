/* One function for each of cuBLAS's routines. */
#include "server/device/cuda_blas.h"

#include <cuda_runtime_api.h>
#include <errno.h>

#include "base/sizes.h"
#include "server/device/modules.h"

/* A call in cuBLAS's terms. Pointers are untyped so that one argument list fits every type. */
struct cublas_arguments {
    const struct blas_stream *own;
    enum type type;
    cublasSideMode_t side;
    cublasFillMode_t uplo;
    cublasOperation_t trans_a, trans_b;
    cublasDiagType_t diag;
    int m, n, k, lda, ldb, ldc;
    const void *alpha, *beta, *a, *b;
    void *c;
};

static cublasStatus_t status_of(cudaError_t error)
{
    if (error)
        cudaGetLastError();
    return error ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t gemm(struct cublas_arguments x)
{
    return BY_TYPE(x.type, cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm, x.own->handle,
                   x.trans_a, x.trans_b, x.m, x.n, x.k, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta,
                   x.c, x.ldc);
}

static cublasStatus_t symm(struct cublas_arguments x)
{
    return BY_TYPE(x.type, cublasSsymm, cublasDsymm, cublasCsymm, cublasZsymm, x.own->handle,
                   x.side, x.uplo, x.m, x.n, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta, x.c, x.ldc);
}

static cublasStatus_t hemm(struct cublas_arguments x)
{
    return BY_TYPE(x.type, cublasSsymm, cublasDsymm, cublasChemm, cublasZhemm, x.own->handle,
                   x.side, x.uplo, x.m, x.n, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta, x.c, x.ldc);
}

static cublasStatus_t trsm(struct cublas_arguments x)
{
    return BY_TYPE(x.type, cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm, x.own->handle,
                   x.side, x.uplo, x.trans_a, x.diag, x.m, x.n, x.alpha, x.a, x.lda, x.c, x.ldc);
}

static cublasStatus_t add(struct cublas_arguments x)
{
    return BY_TYPE(x.type, cublasSgeam, cublasDgeam, cublasCgeam, cublasZgeam, x.own->handle,
                   x.trans_a, CUBLAS_OP_N, x.m, x.n, x.alpha, x.a, x.lda, x.beta, x.c, x.ldc, x.c,
                   x.ldc);
}

static cublasStatus_t copy(struct cublas_arguments x)
{
    size_t element = (size_t)type_bytes(x.type);
    if (x.trans_a == CUBLAS_OP_N)
        return status_of(cudaMemcpy2DAsync(x.c, (size_t)x.ldc * element, x.a,
                                           (size_t)x.lda * element, (size_t)x.m * element,
                                           (size_t)x.n, cudaMemcpyDeviceToDevice, x.own->stream));
    /* Transpose with geam. A copy has alpha = 1 and beta = 0, so C is not read. */
    return add(x);
}

/* Copies an x.m by x.n block from `from` to `to`. */
static cublasStatus_t block_copy(struct cublas_arguments x, void *to, int to_ld, const void *from,
                                 int from_ld)
{
    return copy((struct cublas_arguments){x.own, x.type, .trans_a = CUBLAS_OP_N, .m = x.m, .n = x.n,
                                          .lda = from_ld, .ldc = to_ld, .a = from, .c = to});
}

/* C = alpha op(A) B, or alpha B op(A) */
static cublasStatus_t trmm_out_of_place(struct cublas_arguments x)
{
    return BY_TYPE(x.type, cublasStrmm, cublasDtrmm, cublasCtrmm, cublasZtrmm, x.own->handle,
                   x.side, x.uplo, x.trans_a, x.diag, x.m, x.n, x.alpha, x.a, x.lda, x.b, x.ldb,
                   x.c, x.ldc);
}

/* Before CUDA 13.0, cuBLAS's ztrmm is wrong for side R and m = 1, on Ada and Blackwell GeForce
 * cards (5452663 in its release notes). So the row is duplicated in `room`, and multiplied with m =
 * 2. */
static cublasStatus_t trmm_lone_row(struct cublas_arguments x, char *room)
{
    int64_t element = type_bytes(x.type);
    struct cublas_arguments two = x;
    two.m = two.ldb = two.ldc = 2;
    two.b = room;
    two.c = room + round_up(2 * element * x.n, 256);
    cublasStatus_t status = block_copy(x, room, 2, x.c, x.ldc);
    status = status ? status : block_copy(x, room + element, 2, x.c, x.ldc);
    status = status ? status : trmm_out_of_place(two);
    return status ? status : block_copy(x, x.c, x.ldc, two.c, 2);
}

static cublasStatus_t trmm_lines(struct cublas_arguments x, char *room)
{
    if (x.side == CUBLAS_SIDE_RIGHT && x.m == 1)
        return trmm_lone_row(x, room);
    x.b = room;
    x.ldb = x.m;
    cublasStatus_t status = block_copy(x, room, x.m, x.c, x.ldc);
    return status ? status : trmm_out_of_place(x);
}

/* In place, cuBLAS's trmm is a long chain of small kernels. So B is copied to the second half of
 * the workspace, as many columns (on side R, rows) at a time as fit, and multiplied out of place
 * from there. */
static cublasStatus_t trmm(struct cublas_arguments x)
{
    size_t element = (size_t)type_bytes(x.type);
    size_t half = x.own->workspace_bytes / 2;
    bool left = x.side == CUBLAS_SIDE_LEFT;
    int lines = left ? x.n : x.m;
    int most = (int)(half / element / (size_t)(left ? x.m : x.n));
    cublasStatus_t status = cublasSetWorkspace(x.own->handle, x.own->workspace, half);
    for (int at = 0; at < lines && !status; at += most) {
        struct cublas_arguments part = x;
        *(left ? &part.n : &part.m) = (int)min64(most, lines - at);
        part.c = (char *)x.c + (size_t)at * element * (left ? (size_t)x.ldc : 1);
        status = trmm_lines(part, (char *)x.own->workspace + half);
    }
    return status;
}

static cublasStatus_t zero(struct cublas_arguments x)
{
    size_t element = (size_t)type_bytes(x.type);
    return status_of(cudaMemset2DAsync(x.c, (size_t)x.ldc * element, 0, (size_t)x.m * element,
                                       (size_t)x.n, x.own->stream));
}

static cublasStatus_t scale(struct cublas_arguments x)
{
    return BY_TYPE(x.type, cublasSdgmm, cublasDdgmm, cublasCdgmm, cublasZdgmm, x.own->handle,
                   x.side, x.m, x.n, x.c, x.ldc, x.b, 1, x.c, x.ldc);
}

static cublasStatus_t (*const kernels[OP_COUNT])(struct cublas_arguments x) = {
    [OP_GEMM] = gemm, [OP_SYMM] = symm,
    [OP_HEMM] = hemm, [OP_TRMM] = trmm,
    [OP_TRSM] = trsm, [OP_COPY] = copy,
    [OP_ZERO] = zero, [OP_SCALE] = scale,
    [OP_ADD] = add,   [OP_TRMM_FROM] = trmm_out_of_place,
};

bool blas_has(enum op op)
{
    return kernels[op] != NULL;
}

static cublasOperation_t operation_of(char trans)
{
    return trans == 'T' ? CUBLAS_OP_T : trans == 'C' ? CUBLAS_OP_C : CUBLAS_OP_N;
}

int blas_launch(const struct blas_stream *own, const struct call *call, bool tf32,
                const char **trouble)
{
    const cuDoubleComplex doubles[] = {{call->alpha.re, call->alpha.im},
                                       {call->beta.re, call->beta.im}};
    const cuComplex singles[] = {cuComplexDoubleToFloat(doubles[0]),
                                 cuComplexDoubleToFloat(doubles[1])};
    bool single = type_is_single(call->type);
    const struct matrix *matrix = call->matrix;
    struct cublas_arguments arguments = {
        .own = own,
        .type = call->type,
        .side = call->side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
        .uplo = call->uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
        .trans_a = operation_of(call->trans_a),
        .trans_b = operation_of(call->trans_b),
        .diag = call->diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT,
        .m = (int)call->m,
        .n = (int)call->n,
        .k = (int)call->k,
        .lda = (int)matrix[OPERAND_A].ld,
        .ldb = (int)matrix[OPERAND_B].ld,
        .ldc = (int)matrix[OPERAND_C].ld,
        .alpha = single ? (const void *)&singles[0] : &doubles[0],
        .beta = single ? (const void *)&singles[1] : &doubles[1],
        .a = matrix[OPERAND_A].data,
        .b = matrix[OPERAND_B].data,
        .c = matrix[OPERAND_C].data,
    };
    /* cublasSetStream resets the handle's workspace, so it comes before cublasSetWorkspace. */
    cublasStatus_t status = cublasSetStream(own->handle, own->stream);
    status =
        status ? status : cublasSetWorkspace(own->handle, own->workspace, own->workspace_bytes);
    status = status ? status
                    : cublasSetMathMode(own->handle,
                                        tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH);
    status = status ? status : kernels[call->op](arguments);
    if (!status)
        return 0;
    *trouble = cublasGetStatusString(status);
    return status == CUBLAS_STATUS_ALLOC_FAILED ? -ENOMEM : -EIO;
}
