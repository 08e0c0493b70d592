/* Finds the program's own ScaLAPACK, COSMA and ELPA, and what their ranks talk by, in whichever
 * scope they were loaded. */
#pragma once

#include "client/elpa/entry.h"
#include "client/scalapack/entry.h"

/* The definition that ours hides. `inside` is an address in the library that should have it, or
 * NULL. Without one no result is possible: it says so and ends the process, as the dynamic linker
 * would have done. */
cpu_function library_require(const char *name, const void *inside);

/* The BLACS that goes with this routine of ScaLAPACK's. */
struct blacs blacs_find(cpu_function routine);

/* These take an address inside an ELPA. The first gives NULL for a version that we do not know,
 * and for a build that cannot solve in this type. */
cpu_function elpa_getter_find(const void *inside, enum type type);
struct mpi mpi_find(const void *inside);
