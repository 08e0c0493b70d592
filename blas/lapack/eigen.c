/* The eigenvalues, and on request the eigenvectors, of a Hermitian matrix or pair. */
#include "blas/lapack/lapack.h"

/* Reads itype, and the bounds that the range uses. */
static enum reason eigen_prepare(const struct lapack_call *lapack)
{
    struct call *call = lapack->call;
    const void *itype = lapack_argument(lapack, ARG_PROBLEM);
    if (itype)
        call->problem = fortran_problem(itype, lapack->wide);
    if (call->range == 'V') {
        call->low = lapack_real(lapack, ARG_LOW);
        call->high = lapack_real(lapack, ARG_HIGH);
    } else if (call->range == 'I') {
        call->first = clamp64(lapack_integer(lapack, ARG_FIRST), 0, INT32_MAX) - 1;
        call->n = clamp64(lapack_integer(lapack, ARG_LAST), -1, INT32_MAX) - call->first;
    }
    return REASON_NONE;
}

/* Writes ifail, in which no vector has failed, and isuppz, in which every vector spans rows 1 to n.
 * LAPACK writes isuppz only for a whole spectrum, and callers leave no room for it otherwise. */
static void eigen_finish(const struct lapack_call *lapack)
{
    const struct call *call = lapack->call;
    bool whole = call->range != 'V' && call->count == call->m;
    for (int64_t i = 0; call->job == 'V' && i < call->count; i++) {
        lapack_store(lapack, ARG_FAILURES, i, 0);
        if (whole) {
            lapack_store(lapack, ARG_SUPPORT, 2 * i, 1);
            lapack_store(lapack, ARG_SUPPORT, 2 * i + 1, call->m);
        }
    }
}

static const struct adapter eigen = {eigen_prepare, eigen_finish};

#define SYEVD(...) LAPACK(ROUTINE_HEEVD, 11, NULL, __VA_ARGS__)
SYEVD(F32, ssyevd_, ssyevd_64_, scipy_ssyevd_, scipy_ssyevd_64_)
SYEVD(F64, dsyevd_, dsyevd_64_, scipy_dsyevd_, scipy_dsyevd_64_)

#define HEEVD(...) LAPACK(ROUTINE_HEEVD, 13, NULL, __VA_ARGS__)
HEEVD(C32, cheevd_, cheevd_64_, scipy_cheevd_, scipy_cheevd_64_)
HEEVD(C64, zheevd_, zheevd_64_, scipy_zheevd_, scipy_zheevd_64_)

#define SYEV(...) LAPACK(ROUTINE_HEEV, 9, NULL, __VA_ARGS__)
SYEV(F32, ssyev_, ssyev_64_, scipy_ssyev_, scipy_ssyev_64_)
SYEV(F64, dsyev_, dsyev_64_, scipy_dsyev_, scipy_dsyev_64_)

#define HEEV(...) LAPACK(ROUTINE_HEEV, 10, NULL, __VA_ARGS__)
HEEV(C32, cheev_, cheev_64_, scipy_cheev_, scipy_cheev_64_)
HEEV(C64, zheev_, zheev_64_, scipy_zheev_, scipy_zheev_64_)

#define SYEVR(...) LAPACK(ROUTINE_HEEVR, 21, &eigen, __VA_ARGS__)
SYEVR(F32, ssyevr_, ssyevr_64_, scipy_ssyevr_, scipy_ssyevr_64_)
SYEVR(F64, dsyevr_, dsyevr_64_, scipy_dsyevr_, scipy_dsyevr_64_)

#define HEEVR(...) LAPACK(ROUTINE_HEEVR, 23, &eigen, __VA_ARGS__)
HEEVR(C32, cheevr_, cheevr_64_, scipy_cheevr_, scipy_cheevr_64_)
HEEVR(C64, zheevr_, zheevr_64_, scipy_zheevr_, scipy_zheevr_64_)

#define SYEVX(...) LAPACK(ROUTINE_HEEVX, 20, &eigen, __VA_ARGS__)
SYEVX(F32, ssyevx_, ssyevx_64_, scipy_ssyevx_, scipy_ssyevx_64_)
SYEVX(F64, dsyevx_, dsyevx_64_, scipy_dsyevx_, scipy_dsyevx_64_)

#define HEEVX(...) LAPACK(ROUTINE_HEEVX, 21, &eigen, __VA_ARGS__)
HEEVX(C32, cheevx_, cheevx_64_, scipy_cheevx_, scipy_cheevx_64_)
HEEVX(C64, zheevx_, zheevx_64_, scipy_zheevx_, scipy_zheevx_64_)

#define SYGV(...) LAPACK(ROUTINE_HEGV, 12, &eigen, __VA_ARGS__)
SYGV(F32, ssygv_, ssygv_64_, scipy_ssygv_, scipy_ssygv_64_)
SYGV(F64, dsygv_, dsygv_64_, scipy_dsygv_, scipy_dsygv_64_)

#define HEGV(...) LAPACK(ROUTINE_HEGV, 13, &eigen, __VA_ARGS__)
HEGV(C32, chegv_, chegv_64_, scipy_chegv_, scipy_chegv_64_)
HEGV(C64, zhegv_, zhegv_64_, scipy_zhegv_, scipy_zhegv_64_)

#define SYGVD(...) LAPACK(ROUTINE_HEGVD, 14, &eigen, __VA_ARGS__)
SYGVD(F32, ssygvd_, ssygvd_64_, scipy_ssygvd_, scipy_ssygvd_64_)
SYGVD(F64, dsygvd_, dsygvd_64_, scipy_dsygvd_, scipy_dsygvd_64_)

#define HEGVD(...) LAPACK(ROUTINE_HEGVD, 16, &eigen, __VA_ARGS__)
HEGVD(C32, chegvd_, chegvd_64_, scipy_chegvd_, scipy_chegvd_64_)
HEGVD(C64, zhegvd_, zhegvd_64_, scipy_zhegvd_, scipy_zhegvd_64_)

#define SYGVX(...) LAPACK(ROUTINE_HEGVX, 23, &eigen, __VA_ARGS__)
SYGVX(F32, ssygvx_, ssygvx_64_, scipy_ssygvx_, scipy_ssygvx_64_)
SYGVX(F64, dsygvx_, dsygvx_64_, scipy_dsygvx_, scipy_dsygvx_64_)

#define HEGVX(...) LAPACK(ROUTINE_HEGVX, 24, &eigen, __VA_ARGS__)
HEGVX(C32, chegvx_, chegvx_64_, scipy_chegvx_, scipy_chegvx_64_)
HEGVX(C64, zhegvx_, zhegvx_64_, scipy_zhegvx_, scipy_zhegvx_64_)

#define SYGST(...) LAPACK(ROUTINE_HEGST, 8, &eigen, __VA_ARGS__)
SYGST(F32, ssygst_, ssygst_64_, scipy_ssygst_, scipy_ssygst_64_)
SYGST(F64, dsygst_, dsygst_64_, scipy_dsygst_, scipy_dsygst_64_)

#define HEGST(...) LAPACK(ROUTINE_HEGST, 8, &eigen, __VA_ARGS__)
HEGST(C32, chegst_, chegst_64_, scipy_chegst_, scipy_chegst_64_)
HEGST(C64, zhegst_, zhegst_64_, scipy_zhegst_, scipy_zhegst_64_)
