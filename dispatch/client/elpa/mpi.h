/* The ranks of an ELPA call talk by MPI itself, on ELPA's own communicator. A BLACS grid would have
 * to be made for every call, since MPI gives a freed communicator's handle to the next one. */
#pragma once

#include "client/collective/grid.h"
#include "client/elpa/entry.h"

/* Fortran handles of ELPA's communicators: of all its ranks, of those in this rank's process
 * column, and of those in its process row. */
struct communicators {
    int32_t parent, rows, cols;
};

/* Returns false if MPI's routines are missing. A grid of one rank needs none. */
bool mpi_describe(struct grid *grid, const struct mpi *mpi, struct communicators communicators,
                  int32_t rows, int32_t cols);
