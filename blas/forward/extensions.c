/* OpenBLAS's extensions, which programs look up in libblas.so.3: thread controls and batched
 * products. Only the stand-in exports these names, since only the stand-in hides the library that
 * has them. Each is forwarded, or served from here if the CPU library lacks it. */
#include "blas/entry.h"
#include "blas/forward/supplied.h"

/* Prototypes of blasmux's own gemm names, so that each product of a batch can be offloaded. */
typedef const void *in;
#define FORTRAN_GEMM(name) \
    void name(in, in, in, in, in, in, in, in, in, in, in, in, in, size_t, size_t);
#define CBLAS_GEMM(name, scalar) \
    void name(int, int, int, int, int, int, scalar, in, int, in, int, scalar, void *, int);

/* Defines gemm_batch for one type, in Fortran's and in CBLAS's form. Group g has sizes[g] products,
 * with the same flags, dimensions and scalars. A scalar has `parts` reals, and `pass` turns its
 * address into what CBLAS takes. */
#define BATCHES(own, fortran, cblas, real, parts, scalar, pass)                                    \
    FORTRAN_GEMM(fortran)                                                                          \
    CBLAS_GEMM(cblas, scalar)                                                                      \
    static void own##_fortran(const char *trans_a, const char *trans_b, const int *m,              \
                              const int *n, const int *k, const real *alpha, const in *a,          \
                              const int *lda, const in *b, const int *ldb, const real *beta,       \
                              void *const *c, const int *ldc, const int *groups, const int *sizes) \
    {                                                                                              \
        for (ptrdiff_t g = 0; g < *groups; g++)                                                    \
            for (int i = 0; i < sizes[g]; i++)                                                     \
                fortran(trans_a + g, trans_b + g, m + g, n + g, k + g, alpha + g * (parts), *a++,  \
                        lda + g, *b++, ldb + g, beta + g * (parts), *c++, ldc + g, 1, 1);          \
    }                                                                                              \
    static void own##_cblas(int layout, const int *trans_a, const int *trans_b, const int *m,      \
                            const int *n, const int *k, const real *alpha, const in *a,            \
                            const int *lda, const in *b, const int *ldb, const real *beta,         \
                            void *const *c, const int *ldc, int groups, const int *sizes)          \
    {                                                                                              \
        for (ptrdiff_t g = 0; g < groups; g++)                                                     \
            for (int i = 0; i < sizes[g]; i++)                                                     \
                cblas(layout, trans_a[g], trans_b[g], m[g], n[g], k[g], pass(alpha + g * (parts)), \
                      *a++, lda[g], *b++, ldb[g], pass(beta + g * (parts)), *c++, ldc[g]);         \
    }

#define BY_VALUE(address) (*(address))
#define BY_ADDRESS(address) (address)
BATCHES(sgemm_batch, sgemm_, cblas_sgemm, float, 1, float, BY_VALUE)
BATCHES(dgemm_batch, dgemm_, cblas_dgemm, double, 1, double, BY_VALUE)
BATCHES(cgemm_batch, cgemm_, cblas_cgemm, float, 2, in, BY_ADDRESS)
BATCHES(zgemm_batch, zgemm_, cblas_zgemm, double, 2, in, BY_ADDRESS)

/* If the CPU library is not OpenBLAS, the thread controls answer as a serial OpenBLAS would. */
static void count_ignore(void)
{
}

static int always_one(void)
{
    return 1;
}

static int always_zero(void)
{
    return 0;
}

static const char *always_empty(void)
{
    return "";
}

#define EXTENSIONS(row)                                                                           \
    row(sgemm_batch_, sgemm_batch_fortran) row(cblas_sgemm_batch, sgemm_batch_cblas)              \
        row(dgemm_batch_, dgemm_batch_fortran) row(cblas_dgemm_batch, dgemm_batch_cblas)          \
            row(cgemm_batch_, cgemm_batch_fortran) row(cblas_cgemm_batch, cgemm_batch_cblas)      \
                row(zgemm_batch_, zgemm_batch_fortran) row(cblas_zgemm_batch, zgemm_batch_cblas)  \
                    row(openblas_set_num_threads, count_ignore)                                   \
                        row(openblas_set_num_threads_, count_ignore)                              \
                            row(goto_set_num_threads, count_ignore) row(openblas_get_num_threads, \
                                                                        always_one)               \
                                row(openblas_get_num_threads_, always_one)                        \
                                    row(openblas_get_num_procs, always_one)                       \
                                        row(openblas_get_num_procs_, always_one)                  \
                                            row(openblas_get_parallel, always_zero)               \
                                                row(openblas_get_parallel_, always_zero)          \
                                                    row(openblas_get_config, always_empty)        \
                                                        row(openblas_get_corename, always_empty)

#define AS_ENTRY(symbol, own) ENTRY(symbol, NULL)
#define AS_ROW(symbol, own) {#symbol, (cpu_function)(own)},

EXTENSIONS(AS_ENTRY)

static const struct supplied extensions[] = {EXTENSIONS(AS_ROW){NULL}};

SUPPLIED(extensions)
