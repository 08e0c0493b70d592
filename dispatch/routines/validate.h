/* Whether a call's arguments are valid, by its two rows. */
#pragma once

#include "routines/call.h"

/* Whether every flag that the operation has holds one of its letters, and its sizes suit each
 * other. */
bool call_is_consistent(const struct call *call);

/* The position of the first invalid argument in the routine's Fortran argument list, as xerbla_
 * expects it, or 0 if all are valid. Sizes that do not suit each other give the last position. */
int call_invalid_argument(const struct call *call);

/* The rest take a valid call. */

/* Nothing to multiply: a zero dimension, or alpha = 0. */
bool call_is_trivial(const struct call *call);

/* Whether an output shares a byte with another operand. Blocks of one array whose columns
 * interleave do not, and nor do the two triangles of one square. */
bool call_overlaps(const struct call *call);
