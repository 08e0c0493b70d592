/* The eigenvalues, and on request the right eigenvectors, of any square matrix. */
#include "blas/lapack/lapack.h"

/* cuSOLVER gives no left vectors. */
static enum reason geev_prepare(const struct lapack_call *lapack)
{
    char left = fortran_letter(lapack_argument(lapack, ARG_LEFT_JOB));
    if (left == 'V')
        return lapack_integer(lapack, ARG_WORK_LENGTH) == -1 ? REASON_TRIVIAL : REASON_UNSUPPORTED;
    return left == 'N' ? REASON_NONE : REASON_INVALID;
}

static const struct adapter geev = {geev_prepare};

#define GEEV(...) LAPACK(ROUTINE_GEEV, 14, &geev, __VA_ARGS__)
GEEV(F32, sgeev_, sgeev_64_, scipy_sgeev_, scipy_sgeev_64_)
GEEV(F64, dgeev_, dgeev_64_, scipy_dgeev_, scipy_dgeev_64_)
GEEV(C32, cgeev_, cgeev_64_, scipy_cgeev_, scipy_cgeev_64_)
GEEV(C64, zgeev_, zgeev_64_, scipy_zgeev_, scipy_zgeev_64_)
