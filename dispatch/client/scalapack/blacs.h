/* The ranks of a ScaLAPACK call talk by the program's BLACS, on the descriptor's own context. */
#pragma once

#include "client/collective/grid.h"
#include "client/scalapack/entry.h"

/* Returns false if the context is invalid, or this rank is outside it. */
bool blacs_describe(struct grid *grid, const struct blacs *blacs, int32_t context);
