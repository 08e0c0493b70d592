/* The ranks of an ELPA call communicate by MPI directly, on ELPA's own communicator. A BLACS grid
 * could not be cached between calls, since MPI reuses the handle of a freed communicator. */
#pragma once

#include "client/collective/grid.h"
#include "client/elpa/entry.h"

/* Fortran handles of ELPA's communicators: of all its ranks, of those in this rank's process
 * column, and of those in its process row. */
struct communicators {
    int32_t parent, rows, cols;
};

/* Fills in `grid`. Returns false if MPI's routines are missing and the grid has several ranks. */
bool mpi_describe(struct grid *grid, const struct mpi *mpi, struct communicators communicators,
                  int32_t rows, int32_t cols);
