/* For each of cuSOLVER's routines, a function that runs it and one that queries its workspace. The
 * 64-bit API is used where it exists, since its workspace sizes cannot overflow. LU is the
 * exception: its 64-bit API needs 64-bit pivots. */
#include "server/device/cusolver_kernels.h"

#include "server/device/cusolver_routines.h"
#include "server/device/modules.h"

static cusolverStatus_t getrf_query(struct cusolver_arguments *x)
{
    return BY_TYPE(x->call->type, cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize,
                   cusolverDnCgetrf_bufferSize, cusolverDnZgetrf_bufferSize, x->own.solver, x->m,
                   x->n, x->a, x->lda, &x->length);
}

static cusolverStatus_t getrf_run(struct cusolver_arguments *x)
{
    return BY_TYPE(x->call->type, cusolverDnSgetrf, cusolverDnDgetrf, cusolverDnCgetrf,
                   cusolverDnZgetrf, x->own.solver, x->m, x->n, x->a, x->lda, x->work, x->b,
                   x->own.info);
}

static cusolverStatus_t getrs_run(struct cusolver_arguments *x)
{
    return BY_TYPE(x->call->type, cusolverDnSgetrs, cusolverDnDgetrs, cusolverDnCgetrs,
                   cusolverDnZgetrs, x->own.solver, x->trans, x->m, x->n, x->a, x->lda, x->b, x->c,
                   x->ldc, x->own.info);
}

static cusolverStatus_t potrf_query(struct cusolver_arguments *x)
{
    return cusolverDnXpotrf_bufferSize(x->own.solver, x->own.params, x->uplo, x->m, x->type, x->a,
                                       x->lda, x->type, &x->device_bytes, &x->host_bytes);
}

static cusolverStatus_t potrf_run(struct cusolver_arguments *x)
{
    return cusolverDnXpotrf(x->own.solver, x->own.params, x->uplo, x->m, x->type, x->a, x->lda,
                            x->type, x->work, x->device_bytes, x->host_work, x->host_bytes,
                            x->own.info);
}

static cusolverStatus_t potrs_run(struct cusolver_arguments *x)
{
    return cusolverDnXpotrs(x->own.solver, x->own.params, x->uplo, x->m, x->n, x->type, x->a,
                            x->lda, x->type, x->c, x->ldc, x->own.info);
}

static cusolverStatus_t heevd_query(struct cusolver_arguments *x)
{
    return cusolverDnXsyevd_bufferSize(x->own.solver, x->own.params, CUSOLVER_EIG_MODE_VECTOR,
                                       x->uplo, x->m, x->type, x->a, x->lda, x->real, x->b, x->type,
                                       &x->device_bytes, &x->host_bytes);
}

static cusolverStatus_t heevd_run(struct cusolver_arguments *x)
{
    return cusolverDnXsyevd(x->own.solver, x->own.params, CUSOLVER_EIG_MODE_VECTOR, x->uplo, x->m,
                            x->type, x->a, x->lda, x->real, x->b, x->type, x->work, x->device_bytes,
                            x->host_work, x->host_bytes, x->own.info);
}

static cusolverStatus_t geqrf_query(struct cusolver_arguments *x)
{
    return cusolverDnXgeqrf_bufferSize(x->own.solver, x->own.params, x->m, x->n, x->type, x->a,
                                       x->lda, x->type, x->b, x->type, &x->device_bytes,
                                       &x->host_bytes);
}

static cusolverStatus_t geqrf_run(struct cusolver_arguments *x)
{
    return cusolverDnXgeqrf(x->own.solver, x->own.params, x->m, x->n, x->type, x->a, x->lda,
                            x->type, x->b, x->type, x->work, x->device_bytes, x->host_work,
                            x->host_bytes, x->own.info);
}

static cusolverStatus_t ungqr_query(struct cusolver_arguments *x)
{
    return BY_TYPE(x->call->type, cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                   cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize, x->own.solver, x->m,
                   x->n, x->k, x->a, x->lda, x->b, &x->length);
}

static cusolverStatus_t ungqr_run(struct cusolver_arguments *x)
{
    return BY_TYPE(x->call->type, cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr,
                   cusolverDnZungqr, x->own.solver, x->m, x->n, x->k, x->a, x->lda, x->b, x->work,
                   x->length, x->own.info);
}

static cusolverStatus_t unmqr_query(struct cusolver_arguments *x)
{
    return BY_TYPE(x->call->type, cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize,
                   cusolverDnCunmqr_bufferSize, cusolverDnZunmqr_bufferSize, x->own.solver, x->side,
                   x->trans, x->m, x->n, x->k, x->a, x->lda, x->b, x->c, x->ldc, &x->length);
}

static cusolverStatus_t unmqr_run(struct cusolver_arguments *x)
{
    return BY_TYPE(x->call->type, cusolverDnSormqr, cusolverDnDormqr, cusolverDnCunmqr,
                   cusolverDnZunmqr, x->own.solver, x->side, x->trans, x->m, x->n, x->k, x->a,
                   x->lda, x->b, x->c, x->ldc, x->work, x->length, x->own.info);
}

static cusolverStatus_t svd_polar_query(struct cusolver_arguments *x)
{
    return cusolverDnXgesvdp_bufferSize(x->own.solver, x->own.params, CUSOLVER_EIG_MODE_VECTOR,
                                        true, x->m, x->n, x->type, x->a, x->lda, x->real, x->b,
                                        x->type, x->c, x->ldc, x->type, x->d, x->ldd, x->type,
                                        &x->device_bytes, &x->host_bytes);
}

static cusolverStatus_t svd_polar_run(struct cusolver_arguments *x)
{
    return cusolverDnXgesvdp(x->own.solver, x->own.params, CUSOLVER_EIG_MODE_VECTOR, true, x->m,
                             x->n, x->type, x->a, x->lda, x->real, x->b, x->type, x->c, x->ldc,
                             x->type, x->d, x->ldd, x->type, x->work, x->device_bytes, x->host_work,
                             x->host_bytes, x->own.info, &x->perturbation);
}

static cusolverStatus_t svd_bidiagonal_query(struct cusolver_arguments *x)
{
    return cusolverDnXgesvd_bufferSize(x->own.solver, x->own.params, 'S', 'S', x->m, x->n, x->type,
                                       x->a, x->lda, x->real, x->b, x->type, x->c, x->ldc, x->type,
                                       x->d, x->ldd, x->type, &x->device_bytes, &x->host_bytes);
}

static cusolverStatus_t svd_bidiagonal_run(struct cusolver_arguments *x)
{
    return cusolverDnXgesvd(x->own.solver, x->own.params, 'S', 'S', x->m, x->n, x->type, x->a,
                            x->lda, x->real, x->b, x->type, x->c, x->ldc, x->type, x->d, x->ldd,
                            x->type, x->work, x->device_bytes, x->host_work, x->host_bytes,
                            x->own.info);
}

static cusolverStatus_t geev_query(struct cusolver_arguments *x)
{
    return cusolverDnXgeev_bufferSize(x->own.solver, x->own.params, CUSOLVER_EIG_MODE_NOVECTOR,
                                      CUSOLVER_EIG_MODE_VECTOR, x->m, x->type, x->a, x->lda,
                                      x->type, x->b, x->type, NULL, 1, x->type, x->c, x->ldc,
                                      x->type, &x->device_bytes, &x->host_bytes);
}

static cusolverStatus_t geev_run(struct cusolver_arguments *x)
{
    return cusolverDnXgeev(x->own.solver, x->own.params, CUSOLVER_EIG_MODE_NOVECTOR,
                           CUSOLVER_EIG_MODE_VECTOR, x->m, x->type, x->a, x->lda, x->type, x->b,
                           x->type, NULL, 1, x->type, x->c, x->ldc, x->type, x->work,
                           x->device_bytes, x->host_work, x->host_bytes, x->own.info);
}

const struct cusolver_kernel cusolver_kernels[OP_COUNT] = {
    [OP_GETRF] = {getrf_query, getrf_run},
    [OP_GETRS] = {NULL, getrs_run},
    [OP_POTRF] = {potrf_query, potrf_run},
    [OP_POTRS] = {NULL, potrs_run},
    [OP_HEEVD] = {heevd_query, heevd_run},
    [OP_GEQRF] = {geqrf_query, geqrf_run},
    [OP_UNGQR] = {ungqr_query, ungqr_run},
    [OP_UNMQR] = {unmqr_query, unmqr_run},
    [OP_SVD_POLAR] = {svd_polar_query, svd_polar_run},
    [OP_SVD_BIDIAGONAL] = {svd_bidiagonal_query, svd_bidiagonal_run},
    [OP_GEEV] = {geev_query, geev_run},
};
