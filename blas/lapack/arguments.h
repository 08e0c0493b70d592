/* A LAPACK caller's arguments, found by what they mean. */
#pragma once

#include "base/sizes.h"
#include "blas/entry.h"
#include "protocol/reason.h"
#include "routines/fortran.h"
#include "routines/operands.h"

/* A caller's arguments, and the call that they were read into. */
struct lapack_call {
    struct call *call;
    bool wide; /* its integers have 64 bits */
    int count;
    enum argument listed[ROUTINE_MAX_ARGUMENTS];
    void *const *given;
};

/* The caller's pointer, or NULL if the routine has no such argument. */
void *lapack_argument(const struct lapack_call *lapack, enum argument argument);

/* An integer of the caller's width, and a real number of the call's precision. */
int64_t lapack_integer(const struct lapack_call *lapack, enum argument argument);
double lapack_real(const struct lapack_call *lapack, enum argument argument);

/* Sets an element of an integer argument, if the routine has it. */
void lapack_store(const struct lapack_call *lapack, enum argument argument, int64_t index,
                  int64_t value);

/* Fills in the call's flags, sizes and matrices. */
void arguments_read(const struct lapack_call *lapack);

/* Once the sizes are complete: a vector has no leading dimension among the arguments. */
void vectors_complete(const struct lapack_call *lapack);
