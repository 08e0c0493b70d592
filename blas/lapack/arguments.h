/* A LAPACK caller's arguments, looked up by their enum argument. */
#pragma once

#include "base/sizes.h"
#include "blas/entry.h"
#include "protocol/reason.h"
#include "routines/fortran.h"
#include "routines/operands.h"

/* A caller's arguments, and the call that they were read into. */
struct lapack_call {
    struct call *call;
    bool wide; /* the caller's integers have 64 bits */
    int count;
    /* For each of the `count` arguments: what it is, and the caller's pointer. */
    enum argument listed[ROUTINE_MAX_ARGUMENTS];
    void *const *given;
};

/* The caller's pointer, or NULL if the routine has no such argument. */
void *lapack_argument(const struct lapack_call *lapack, enum argument argument);

/* An argument's value: an integer of the caller's width, or a real number of the call's precision.
 * Both return 0 if the routine has no such argument. */
int64_t lapack_integer(const struct lapack_call *lapack, enum argument argument);
double lapack_real(const struct lapack_call *lapack, enum argument argument);

/* Sets an element of an integer argument, if the routine has it. */
void lapack_store(const struct lapack_call *lapack, enum argument argument, int64_t index,
                  int64_t value);

/* Fills in the call's flags, dimensions and matrices. */
void arguments_read(const struct lapack_call *lapack);

/* Gives each vector operand a leading dimension, since the arguments have none for it.
 * call_complete_dimensions must have run. */
void vectors_complete(const struct lapack_call *lapack);
