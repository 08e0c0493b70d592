/* Copies and compares the operands of two LAPACK calls, so that they can share a solve. Both lie on
 * the device, with the same arguments and leading dimensions. */
#pragma once

#include "server/device/sequence.h"

/* Sets `copy` to the call with its inputs laid out from `base` on, and returns the bytes that they
 * take. If `base` is NULL it only measures. */
int64_t inputs_copy_describe(const struct call *call, char *base, struct call *copy);

/* Copy the input or the output operands, and wait until that is done. */
void inputs_copy(struct sequence *sequence, const struct call *to, const struct call *from);
void outputs_copy(struct sequence *sequence, const struct call *to, const struct call *from);

/* Whether every element that the routine reads has the same bits in both. */
bool inputs_are_equal(struct sequence *sequence, const struct call *one, const struct call *other);
