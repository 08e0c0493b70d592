/* The singular value decomposition, and least squares by it. */
#include "blas/lapack/lapack.h"

/* The letter 'O' asks for the first min(m, n) vectors, written over A. It becomes 'S' with A's
 * array as the output. */
static enum reason gesvd_prepare(const struct lapack_call *lapack)
{
    struct call *call = lapack->call;
    bool left = call->job == 'O';
    if (!left && call->job_right != 'O')
        return REASON_NONE;
    struct matrix *vectors = &call->matrix[left ? OPERAND_C : OPERAND_D];
    if (vectors->ld < 1)
        return REASON_INVALID;
    *vectors = call->matrix[OPERAND_A];
    *(left ? &call->job : &call->job_right) = 'S';
    return REASON_NONE;
}

/* gesdd's jobz serves both sides. With 'O', the left vectors overwrite A if m >= n, and otherwise
 * the right ones do. */
static enum reason gesdd_prepare(const struct lapack_call *lapack)
{
    struct call *call = lapack->call;
    call->job_right = call->job;
    if (call->job == 'O')
        *(call->m >= call->n ? &call->job_right : &call->job) = 'S';
    return gesvd_prepare(lapack);
}

/* Completes a gelss or gelsd. rcond travels in alpha, and LAPACK's B is both operands C and D. */
static enum reason rcond_set(const struct lapack_call *lapack, double rcond)
{
    struct call *call = lapack->call;
    call->trans_a = 'N';
    call->matrix[OPERAND_C] = call->matrix[OPERAND_D];
    call->alpha.re = rcond;
    return __builtin_isnan(rcond) ? REASON_NOT_FINITE : REASON_NONE;
}

/* gelss leaves the right singular vectors in A. A negative rcond means machine precision. */
static enum reason gelss_prepare(const struct lapack_call *lapack)
{
    struct call *call = lapack->call;
    double rcond = lapack_real(lapack, ARG_ALPHA);
    call->job_right = 'S';
    call->matrix[OPERAND_E] = call->matrix[OPERAND_A];
    return rcond_set(lapack, __builtin_isless(rcond, 0) ? type_epsilon(call->type) : rcond);
}

/* gelsd's default is half of gelss's, and applies to any rcond outside (0, 1). */
static enum reason gelsd_prepare(const struct lapack_call *lapack)
{
    double rcond = lapack_real(lapack, ARG_ALPHA);
    bool defaults = __builtin_islessequal(rcond, 0) || __builtin_isgreaterequal(rcond, 1);
    lapack->call->job_right = 'N';
    return rcond_set(lapack, defaults ? type_epsilon(lapack->call->type) / 2 : rcond);
}

static const struct adapter gesvd = {gesvd_prepare};
static const struct adapter gesdd = {gesdd_prepare};
static const struct adapter gelss = {gelss_prepare};
static const struct adapter gelsd = {gelsd_prepare};

#define REAL_GESVD(...) LAPACK(ROUTINE_GESVD, 14, &gesvd, __VA_ARGS__)
REAL_GESVD(F32, sgesvd_, sgesvd_64_, scipy_sgesvd_, scipy_sgesvd_64_)
REAL_GESVD(F64, dgesvd_, dgesvd_64_, scipy_dgesvd_, scipy_dgesvd_64_)

#define COMPLEX_GESVD(...) LAPACK(ROUTINE_GESVD, 15, &gesvd, __VA_ARGS__)
COMPLEX_GESVD(C32, cgesvd_, cgesvd_64_, scipy_cgesvd_, scipy_cgesvd_64_)
COMPLEX_GESVD(C64, zgesvd_, zgesvd_64_, scipy_zgesvd_, scipy_zgesvd_64_)

#define REAL_GESDD(...) LAPACK(ROUTINE_GESDD, 14, &gesdd, __VA_ARGS__)
REAL_GESDD(F32, sgesdd_, sgesdd_64_, scipy_sgesdd_, scipy_sgesdd_64_)
REAL_GESDD(F64, dgesdd_, dgesdd_64_, scipy_dgesdd_, scipy_dgesdd_64_)

#define COMPLEX_GESDD(...) LAPACK(ROUTINE_GESDD, 15, &gesdd, __VA_ARGS__)
COMPLEX_GESDD(C32, cgesdd_, cgesdd_64_, scipy_cgesdd_, scipy_cgesdd_64_)
COMPLEX_GESDD(C64, zgesdd_, zgesdd_64_, scipy_zgesdd_, scipy_zgesdd_64_)

#define REAL_GELSS(...) LAPACK(ROUTINE_GELSS, 13, &gelss, __VA_ARGS__)
REAL_GELSS(F32, sgelss_, sgelss_64_, scipy_sgelss_, scipy_sgelss_64_)
REAL_GELSS(F64, dgelss_, dgelss_64_, scipy_dgelss_, scipy_dgelss_64_)

#define COMPLEX_GELSS(...) LAPACK(ROUTINE_GELSS, 14, &gelss, __VA_ARGS__)
COMPLEX_GELSS(C32, cgelss_, cgelss_64_, scipy_cgelss_, scipy_cgelss_64_)
COMPLEX_GELSS(C64, zgelss_, zgelss_64_, scipy_zgelss_, scipy_zgelss_64_)

#define REAL_GELSD(...) LAPACK(ROUTINE_GELSD, 14, &gelsd, __VA_ARGS__)
REAL_GELSD(F32, sgelsd_, sgelsd_64_, scipy_sgelsd_, scipy_sgelsd_64_)
REAL_GELSD(F64, dgelsd_, dgelsd_64_, scipy_dgelsd_, scipy_dgelsd_64_)

#define COMPLEX_GELSD(...) LAPACK(ROUTINE_GELSD, 15, &gelsd, __VA_ARGS__)
COMPLEX_GELSD(C32, cgelsd_, cgelsd_64_, scipy_cgelsd_, scipy_cgelsd_64_)
COMPLEX_GELSD(C64, zgelsd_, zgelsd_64_, scipy_zgelsd_, scipy_zgelsd_64_)
