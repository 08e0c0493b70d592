/* What ScaLAPACK's entry points share. Fortran passes everything by address, so a call is a list of
 * pointers that the routine's row in client/scalapack/names.c explains. */
#pragma once

#include <stdatomic.h>

#include "blas/lapack/arity.h"
#include "client/scalapack/entry.h"

struct scalapack_entry {
    const char *name;
    struct pooled_entry pooled;
    _Atomic int state;
};

void scalapack_enter(struct scalapack_entry *entry, void *const *given);

#define LIST_29(item) LIST_26(item), item(a27), item(a28), item(a29)
#define LIST_26(item) LIST_24(item), item(a25), item(a26)
#define LIST_31(item) LIST_29(item), item(a30), item(a31)
#define LIST_34(item) LIST_31(item), item(a32), item(a33), item(a34)
#define LIST_36(item) LIST_34(item), item(a35), item(a36)

/* Defines a routine of `count` arguments in one type. */
#define SCALAPACK(symbol, routine, type, count)                                   \
    __attribute__((visibility("default"))) void symbol(LIST_##count(AS_POINTER)); \
    void symbol(LIST_##count(AS_POINTER))                                         \
    {                                                                             \
        static struct scalapack_entry entry = {#symbol, {routine, type}};         \
        scalapack_enter(&entry, (void *[]){LIST_##count(AS_NAME)});               \
    }
