/* The BLAS names that are only forwarded. Once bound, each is one jump to the CPU library. */
#include "blas/entry.h"

/* netlib's CBLAS and its testers share these. */
EXPORT extern int CBLAS_CallFromC, RowMajorStrg;
int CBLAS_CallFromC, RowMajorStrg;

#define FORWARD(symbol) ENTRY(symbol, NULL)
#include "blas/forward/forwarded.inc"
