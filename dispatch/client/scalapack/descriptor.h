/* Turns ScaLAPACK's descriptors into layouts, and checks what ScaLAPACK demands of them. */
#pragma once

#include "client/collective/layout.h"
#include "client/scalapack/names.h"

/* `given` points to four arguments: A, IA, JA and DESCA. Returns the descriptor's BLACS context, or
 * -1 if the descriptor is empty or has 64-bit integers. */
int32_t descriptor_context(void *const *given);

/* Fills in `matrix`. Returns false for an unsupported descriptor. PBLAS's descriptors of 11
 * integers are accepted only with `extended`. */
bool descriptor_read(struct distributed *matrix, void *const *given, const struct grid *grid,
                     bool extended);

/* Whether the operand lies inside its array. */
bool descriptor_holds(const struct distributed *matrix, const struct shape *shape);

/* Whether every rank owns some of the operand. */
bool descriptor_spans(const struct distributed *matrix, const struct shape *shape);

/* Whether `matrix` has this alignment relative to the call's operand A. */
bool descriptor_is_aligned(const struct distributed *matrix, const struct distributed *a,
                           enum alignment alignment);
