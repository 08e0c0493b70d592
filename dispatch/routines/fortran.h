/* Reads Fortran arguments, which are passed by address, for the entry points of BLAS, LAPACK and
 * ScaLAPACK. Everything is inline, because a small call reads its dimensions and flags here. */
#pragma once

#include <string.h>

#include "base/sizes.h"
#include "routines/names.h"
#include "routines/operations.h"

/* An INTEGER of 64 bits if `wide`, else of 32. */
static inline int64_t fortran_integer(const void *address, bool wide)
{
    int32_t narrow = 0;
    int64_t whole = 0;
    if (wide)
        memcpy(&whole, address, sizeof whole);
    else
        memcpy(&narrow, address, sizeof narrow);
    return wide ? whole : narrow;
}

/* The first letter of a CHARACTER argument, in upper case. */
static inline char fortran_letter(const char *flag)
{
    return (char)(*flag >= 'a' && *flag <= 'z' ? *flag - 'a' + 'A' : *flag);
}

/* A REAL or DOUBLE PRECISION, whichever has the precision of `type`. */
static inline double fortran_real(const void *address, enum type type)
{
    float single = 0;
    double full = 0;
    if (type_is_single(type))
        memcpy(&single, address, sizeof single);
    else
        memcpy(&full, address, sizeof full);
    return type_is_single(type) ? single : full;
}

/* LAPACK's itype as the digit that call.problem holds. An invalid itype gives an invalid digit. */
static inline char fortran_problem(const void *address, bool wide)
{
    return (char)('0' + clamp64(fortran_integer(address, wide), 0, 9));
}

/* Whether a BLAS routine declares ARG_ALPHA or ARG_BETA as a real number. Among the complex
 * routines, herk does so for both, and her2k for beta. */
static inline bool fortran_scalar_is_real(enum op op, enum type type, enum argument argument)
{
    const struct operation *row = &operations[op];
    return !type_is_complex(type) ||
           (row->conjugates &&
            (row->form == FORM_RANK_K || (row->form == FORM_RANK_2K && argument == ARG_BETA)));
}

/* Reads a BLAS routine's ARG_ALPHA or ARG_BETA into the call. */
static inline void fortran_scalar_read(struct call *call, enum argument argument,
                                       const void *address)
{
    struct scalar scalar = {fortran_real(address, call->type)};
    if (!fortran_scalar_is_real(call->op, call->type, argument))
        scalar.im = fortran_real((const char *)address + type_bytes(call->type) / 2, call->type);
    *(argument == ARG_ALPHA ? &call->alpha : &call->beta) = scalar;
}

/* Reads a flag, a leading dimension, or one of m, n and k into the call. Any other argument is
 * ignored, and its address is not dereferenced. */
static inline void fortran_argument_read(struct call *call, enum argument argument,
                                         const void *address, bool wide)
{
    if (argument_is_flag(argument))
        call->flags[argument - ARG_FLAG] = fortran_letter(address);
    else if (argument_is_ld(argument))
        call->matrix[argument - ARG_LD].ld = fortran_integer(address, wide);
    else if (argument_is_dimension(argument))
        *argument_dimension(call, argument) = fortran_integer(address, wide);
}

/* The real routines of BLAS and ScaLAPACK accept 'C' as another spelling of 'T'. */
static inline void fortran_transposes_normalise(struct call *call)
{
    if (type_is_complex(call->type))
        return;
    call->trans_a = (char)(call->trans_a == 'C' ? 'T' : call->trans_a);
    call->trans_b = (char)(call->trans_b == 'C' ? 'T' : call->trans_b);
}
