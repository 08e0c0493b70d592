/* What the LAPACK entry points share. Fortran passes everything by address, so each is a list of
 * pointers that its row in the table of names explains. They are not in libblas.so.3. */
#pragma once

#include "blas/entry.h"
#include "blas/lapack/arguments.h"

/* For a routine whose arguments are not simply its operation's. Either function may be NULL. */
struct adapter {
    /* Changes the call before its sizes are completed. A reason declines it. */
    enum reason (*prepare)(const struct lapack_call *lapack);
    /* Writes what else the caller is owed, once the operands are committed. */
    void (*finish)(const struct lapack_call *lapack);
};

extern const struct entry_kind lapack_kind;

/* Defines a routine of `its_count` arguments in one type, under its four names. */
#define LAPACK(routine, its_count, its_adapter, type, plain, wide, wheel, wide_wheel) \
    ENTRIES(plain, wide, wheel, wide_wheel, &lapack_kind, FORTRAN, routine, type,     \
            .adapter = (its_adapter), .count = (its_count))
