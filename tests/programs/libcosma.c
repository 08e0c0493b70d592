/* Stands in for COSMA, and follows COSMA's path for a small product: the C name calls the Fortran
 * name, which calls PBLAS. */
#include "blas/lapack/arity.h"

#define DECLARE(name) __attribute__((visibility("default"))) void name(LIST_19(AS_POINTER));
#define PASS(from, to)             \
    DECLARE(from)                  \
    void from(LIST_19(AS_POINTER)) \
    {                              \
        to(LIST_19(AS_NAME));      \
    }

DECLARE(psgemm_)
PASS(cosma_psgemm_, psgemm_)
PASS(cosma_psgemm, cosma_psgemm_)

DECLARE(pdgemm_)
PASS(cosma_pdgemm_, pdgemm_)
PASS(cosma_pdgemm, cosma_pdgemm_)

DECLARE(pcgemm_)
PASS(cosma_pcgemm_, pcgemm_)
PASS(cosma_pcgemm, cosma_pcgemm_)

DECLARE(pzgemm_)
PASS(cosma_pzgemm_, pzgemm_)
PASS(cosma_pzgemm, cosma_pzgemm_)
