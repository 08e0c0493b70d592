/* What the LAPACK entry points share. Fortran passes everything by address, so a call is a list of
 * pointers that the routine's row in routines/names.c explains. These entry points are not in
 * libblas.so.3. */
#pragma once

#include "blas/entry.h"
#include "blas/lapack/arguments.h"

/* Hooks for a routine whose arguments do not map directly to its operation. Either may be NULL. */
struct adapter {
    /* Adjusts the call before call_complete_dimensions. Returns a reason to decline it, or
     * REASON_NONE. */
    enum reason (*prepare)(const struct lapack_call *lapack);
    /* Writes the routine's further outputs, once the operands are committed. */
    void (*finish)(const struct lapack_call *lapack);
};

extern const struct entry_kind lapack_kind;

/* Defines a routine of `its_count` arguments in one type, under its four names. */
#define LAPACK(routine, its_count, its_adapter, type, plain, wide, wheel, wide_wheel) \
    ENTRIES(plain, wide, wheel, wide_wheel, &lapack_kind, FORTRAN, routine, type,     \
            .adapter = (its_adapter), .count = (its_count))
