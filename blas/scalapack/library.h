/* Finds the program's own ScaLAPACK and BLACS, in whichever scope they were loaded. */
#pragma once

#include "client/scalapack/entry.h"

/* The definition that ours hides. Without one no result is possible: it says so and ends the
 * process, as the dynamic linker would have done. */
cpu_function scalapack_require(const char *name);

/* The BLACS that goes with this routine of ScaLAPACK's. */
struct blacs blacs_find(cpu_function routine);
