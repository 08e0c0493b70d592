/* When preloaded into a server, it refuses the ztrmm that some cards get wrong: side R with one
 * row. Every other one goes on to cuBLAS, and leaves a line in the standard error. */
#include <dlfcn.h>
#include <stdio.h>

enum { SIDE_RIGHT = 1, STATUS_NOT_SUPPORTED = 15 };

typedef int ztrmm(void *handle, int side, int uplo, int trans, int diag, int m, int n,
                  const void *alpha, const void *a, int lda, const void *b, int ldb, void *c,
                  int ldc);

__attribute__((visibility("default"))) ztrmm cublasZtrmm_v2;

int cublasZtrmm_v2(void *handle, int side, int uplo, int trans, int diag, int m, int n,
                   const void *alpha, const void *a, int lda, const void *b, int ldb, void *c,
                   int ldc)
{
    ztrmm *real = NULL;
    *(void **)&real = dlsym(dlopen("blasmux-cuda.so", RTLD_NOW | RTLD_NOLOAD), "cublasZtrmm_v2");
    if (!real || (side == SIDE_RIGHT && m == 1))
        return STATUS_NOT_SUPPORTED;
    fprintf(stderr, "ztrmm with %d rows\n", m);
    return real(handle, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb, c, ldc);
}
