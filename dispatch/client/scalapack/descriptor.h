/* Turns ScaLAPACK's descriptors into layouts, and checks what ScaLAPACK demands of them. */
#pragma once

#include "client/collective/layout.h"
#include "client/scalapack/names.h"

/* `given` are an array, IA, JA and DESCA. Gives -1 unless BLACS may be asked about it. */
int32_t descriptor_context(void *const *given);

/* Returns false for a descriptor that we do not know. PBLAS's longer ones need `extended`. */
bool descriptor_read(struct distributed *matrix, void *const *given, const struct grid *grid,
                     bool extended);

/* Whether the operand lies inside its array. */
bool descriptor_holds(const struct distributed *matrix, const struct shape *shape);

/* Whether every rank owns some of the operand. */
bool descriptor_spans(const struct distributed *matrix, const struct shape *shape);

bool descriptor_is_aligned(const struct distributed *matrix, const struct distributed *a,
                           enum alignment alignment);
