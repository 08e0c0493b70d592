/* The ranks of a ScaLAPACK call communicate by the program's BLACS, on the descriptor's context. */
#pragma once

#include "client/collective/grid.h"
#include "client/scalapack/entry.h"

/* Fills in `grid`. Returns false if the context is invalid, or this rank is outside it. */
bool blacs_describe(struct grid *grid, const struct blacs *blacs, int32_t context);
