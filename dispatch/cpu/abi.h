/* The families of names under which libraries offer BLAS and LAPACK. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A family is one way to spell the names. Each family may come from a different library. */
enum abi {
    ABI_LP64,    /* dgemm_, cblas_dgemm: the plain names; some libraries make them ILP64 */
    ABI_ILP64,   /* dgemm_64_, cblas_dgemm64_ */
    ABI_WHEEL,   /* scipy_dgemm_, scipy_cblas_dgemm */
    ABI_WHEEL64, /* scipy_dgemm_64_, scipy_cblas_dgemm64_ */
    ABI_COUNT
};

/* Any function; cast it before the call. */
typedef void (*cpu_function)(void);

/* Converts between data pointers, function pointers and integers. ISO C has no cast between the
 * first two, but POSIX gives them the same representation. */
union pointer {
    uintptr_t number;
    void *data;
    cpu_function function;
};

enum { SYMBOL_NAME_BYTES = 48 };

/* Whether the family's names always take 64-bit integers. */
static inline bool abi_is_wide(enum abi abi)
{
    return abi == ABI_ILP64 || abi == ABI_WHEEL64;
}

/* Writes a plain name such as "dgemm_" with the family's prefix and suffix. Returns `name`. */
static inline const char *abi_spell(enum abi abi, const char *plain, char name[SYMBOL_NAME_BYTES])
{
    snprintf(name, SYMBOL_NAME_BYTES, "%s%s%s",
             abi == ABI_WHEEL || abi == ABI_WHEEL64 ? "scipy_" : "", plain,
             abi_is_wide(abi) ? "64_" : "");
    return name;
}
