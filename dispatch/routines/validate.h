/* Whether a call's arguments are valid, by its rows in operations.c and names.c. */
#pragma once

#include "routines/call.h"

/* Whether every flag that the operation has holds a valid letter, and the dimensions are consistent
 * with each other. */
bool call_is_consistent(const struct call *call);

/* The position of the first invalid argument in the routine's Fortran argument list, as xerbla_
 * expects it, or 0 if all are valid. Inconsistent dimensions give the last position. */
int call_invalid_argument(const struct call *call);

/* The functions below need a valid call. */

/* Nothing to multiply: a zero dimension, or alpha = 0. */
bool call_is_trivial(const struct call *call);

/* Whether an output shares a byte with another operand. Blocks of one array whose columns
 * interleave do not, and nor do the two triangles of one square. */
bool call_overlaps(const struct call *call);
