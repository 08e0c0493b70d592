/* Finds the program's own ScaLAPACK, COSMA and ELPA, and their BLACS and MPI, in whichever scope
 * they were loaded. */
#pragma once

#include "client/elpa/entry.h"
#include "client/scalapack/entry.h"

/* Returns the definition of `name` that blasmux's hides. `inside` is an address in the library that
 * should have it, or NULL. If there is no definition, this prints an error and ends the process, as
 * the dynamic linker would have done. */
cpu_function library_require(const char *name, const void *inside);

/* The BLACS that goes with this routine of ScaLAPACK's. */
struct blacs blacs_find(cpu_function routine);

/* For both, `inside` is an address in an ELPA library. elpa_getter_find returns its
 * elpa_get_integer, or NULL for an unknown version and for a build that cannot solve in this
 * type. */
cpu_function elpa_getter_find(const void *inside, enum type type);
struct mpi mpi_find(const void *inside);
