/* The small functions of netlib's library that OpenBLAS lacks: subroutines that store the result
 * of a level-1 function, and the sum of a complex number's absolute parts. */
#include "blas/forward/supplied.h"

/* Each subroutine calls a CBLAS name that blasmux forwards. Unlike Fortran's functions, CBLAS's
 * return their results in the same way in every library. */
#define NORM(own, cblas, real)                                                  \
    real cblas(int n, const void *x, int incx);                                 \
    static void own(const int *n, const void *x, const int *incx, real *result) \
    {                                                                           \
        *result = cblas(*n, x, *incx);                                          \
    }

/* CBLAS counts from 0, and also gives 0 for an empty vector. */
#define POSITION(own, cblas)                                                   \
    size_t cblas(int n, const void *x, int incx);                              \
    static void own(const int *n, const void *x, const int *incx, int *result) \
    {                                                                          \
        *result = *n < 1 || *incx < 1 ? 0 : (int)cblas(*n, x, *incx) + 1;      \
    }

#define REAL_DOT(own, cblas, real)                                                                \
    real cblas(int n, const void *x, int incx, const void *y, int incy);                          \
    static void own(const int *n, const void *x, const int *incx, const void *y, const int *incy, \
                    real *result)                                                                 \
    {                                                                                             \
        *result = cblas(*n, x, *incx, y, *incy);                                                  \
    }

#define COMPLEX_DOT(own, cblas)                                                                   \
    void cblas(int n, const void *x, int incx, const void *y, int incy, void *result);            \
    static void own(const int *n, const void *x, const int *incx, const void *y, const int *incy, \
                    void *result)                                                                 \
    {                                                                                             \
        cblas(*n, x, *incx, y, *incy, result);                                                    \
    }

NORM(sasum_store, cblas_sasum, float)
NORM(dasum_store, cblas_dasum, double)
NORM(scasum_store, cblas_scasum, float)
NORM(dzasum_store, cblas_dzasum, double)
NORM(snrm2_store, cblas_snrm2, float)
NORM(dnrm2_store, cblas_dnrm2, double)
NORM(scnrm2_store, cblas_scnrm2, float)
NORM(dznrm2_store, cblas_dznrm2, double)
POSITION(isamax_store, cblas_isamax)
POSITION(idamax_store, cblas_idamax)
POSITION(icamax_store, cblas_icamax)
POSITION(izamax_store, cblas_izamax)
REAL_DOT(sdot_store, cblas_sdot, float)
REAL_DOT(ddot_store, cblas_ddot, double)
REAL_DOT(dsdot_store, cblas_dsdot, double)
COMPLEX_DOT(cdotc_store, cblas_cdotc_sub)
COMPLEX_DOT(cdotu_store, cblas_cdotu_sub)
COMPLEX_DOT(zdotc_store, cblas_zdotc_sub)
COMPLEX_DOT(zdotu_store, cblas_zdotu_sub)

float cblas_sdsdot(int n, float bias, const float *x, int incx, const float *y, int incy);

static void sdsdot_store(const int *n, const float *bias, const float *x, const int *incx,
                         const float *y, const int *incy, float *result)
{
    *result = cblas_sdsdot(*n, *bias, x, *incx, y, *incy);
}

static float scabs1(const float *z)
{
    return __builtin_fabsf(z[0]) + __builtin_fabsf(z[1]);
}

static double dcabs1(const double *z)
{
    return __builtin_fabs(z[0]) + __builtin_fabs(z[1]);
}

static void scabs1_store(const float *z, float *result)
{
    *result = scabs1(z);
}

static void dcabs1_store(const double *z, double *result)
{
    *result = dcabs1(z);
}

static const struct supplied supplied[] = {
    {"sasumsub_", (cpu_function)sasum_store},
    {"dasumsub_", (cpu_function)dasum_store},
    {"scasumsub_", (cpu_function)scasum_store},
    {"dzasumsub_", (cpu_function)dzasum_store},
    {"snrm2sub_", (cpu_function)snrm2_store},
    {"dnrm2sub_", (cpu_function)dnrm2_store},
    {"scnrm2sub_", (cpu_function)scnrm2_store},
    {"dznrm2sub_", (cpu_function)dznrm2_store},
    {"isamaxsub_", (cpu_function)isamax_store},
    {"idamaxsub_", (cpu_function)idamax_store},
    {"icamaxsub_", (cpu_function)icamax_store},
    {"izamaxsub_", (cpu_function)izamax_store},
    {"sdotsub_", (cpu_function)sdot_store},
    {"ddotsub_", (cpu_function)ddot_store},
    {"dsdotsub_", (cpu_function)dsdot_store},
    {"cdotcsub_", (cpu_function)cdotc_store},
    {"cdotusub_", (cpu_function)cdotu_store},
    {"zdotcsub_", (cpu_function)zdotc_store},
    {"zdotusub_", (cpu_function)zdotu_store},
    {"sdsdotsub_", (cpu_function)sdsdot_store},
    {"scabs1sub_", (cpu_function)scabs1_store},
    {"dcabs1sub_", (cpu_function)dcabs1_store},
    {"cblas_scabs1", (cpu_function)scabs1},
    {"cblas_dcabs1", (cpu_function)dcabs1},
    {NULL},
};

SUPPLIED(supplied)
