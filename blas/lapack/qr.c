/* The QR factorisation, and what is done with it. */
#include "blas/lapack/lapack.h"

/* Q, the operation's C, overwrites A. */
static enum reason ungqr_prepare(const struct lapack_call *lapack)
{
    lapack->call->matrix[OPERAND_C] = lapack->call->matrix[OPERAND_A];
    return REASON_NONE;
}

/* A real routine accepts 'T' and refuses 'C'. The operation knows only 'C'. */
static enum reason unmqr_prepare(const struct lapack_call *lapack)
{
    struct call *call = lapack->call;
    if (!type_is_complex(call->type) && call->trans_a != 'N')
        call->trans_a = call->trans_a == 'T' ? 'C' : '?';
    return REASON_NONE;
}

/* LAPACK's B holds both the right-hand sides (operand C) and the solutions (operand D). */
static enum reason gels_prepare(const struct lapack_call *lapack)
{
    lapack->call->matrix[OPERAND_C] = lapack->call->matrix[OPERAND_D];
    return unmqr_prepare(lapack);
}

static const struct adapter ungqr = {ungqr_prepare};
static const struct adapter unmqr = {unmqr_prepare};
static const struct adapter gels = {gels_prepare};

#define GEQRF(...) LAPACK(ROUTINE_GEQRF, 8, NULL, __VA_ARGS__)
GEQRF(F32, sgeqrf_, sgeqrf_64_, scipy_sgeqrf_, scipy_sgeqrf_64_)
GEQRF(F64, dgeqrf_, dgeqrf_64_, scipy_dgeqrf_, scipy_dgeqrf_64_)
GEQRF(C32, cgeqrf_, cgeqrf_64_, scipy_cgeqrf_, scipy_cgeqrf_64_)
GEQRF(C64, zgeqrf_, zgeqrf_64_, scipy_zgeqrf_, scipy_zgeqrf_64_)

#define ORGQR(...) LAPACK(ROUTINE_UNGQR, 9, &ungqr, __VA_ARGS__)
ORGQR(F32, sorgqr_, sorgqr_64_, scipy_sorgqr_, scipy_sorgqr_64_)
ORGQR(F64, dorgqr_, dorgqr_64_, scipy_dorgqr_, scipy_dorgqr_64_)

#define UNGQR(...) LAPACK(ROUTINE_UNGQR, 9, &ungqr, __VA_ARGS__)
UNGQR(C32, cungqr_, cungqr_64_, scipy_cungqr_, scipy_cungqr_64_)
UNGQR(C64, zungqr_, zungqr_64_, scipy_zungqr_, scipy_zungqr_64_)

#define ORMQR(...) LAPACK(ROUTINE_UNMQR, 13, &unmqr, __VA_ARGS__)
ORMQR(F32, sormqr_, sormqr_64_, scipy_sormqr_, scipy_sormqr_64_)
ORMQR(F64, dormqr_, dormqr_64_, scipy_dormqr_, scipy_dormqr_64_)

#define UNMQR(...) LAPACK(ROUTINE_UNMQR, 13, &unmqr, __VA_ARGS__)
UNMQR(C32, cunmqr_, cunmqr_64_, scipy_cunmqr_, scipy_cunmqr_64_)
UNMQR(C64, zunmqr_, zunmqr_64_, scipy_zunmqr_, scipy_zunmqr_64_)

#define GELS(...) LAPACK(ROUTINE_GELS, 11, &gels, __VA_ARGS__)
GELS(F32, sgels_, sgels_64_, scipy_sgels_, scipy_sgels_64_)
GELS(F64, dgels_, dgels_64_, scipy_dgels_, scipy_dgels_64_)
GELS(C32, cgels_, cgels_64_, scipy_cgels_, scipy_cgels_64_)
GELS(C64, zgels_, zgels_64_, scipy_zgels_, scipy_zgels_64_)
