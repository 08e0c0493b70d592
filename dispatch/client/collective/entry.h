/* libblasmux_scalapack.so exports the routines of the distributed libraries, and finds the
 * program's own definitions. The process's only client is in blasmux's BLAS library. This header
 * and each front end's entry.h are the whole interface between those two libraries, and are
 * private. */
#pragma once

/* Tells the rank registry that this process has loaded libblasmux_scalapack.so. */
__attribute__((visibility("default"))) void blasmux_private_register_rank(void);
