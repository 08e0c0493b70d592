/* libblasmux_scalapack.so has the names of the distributed libraries, and finds the program's own.
 * Our BLAS library has the process's one client. This header and those of the same name in each
 * front end's folder are all that the two know of each other. They are no API. */
#pragma once

/* Says that libblasmux_scalapack.so has been loaded. */
__attribute__((visibility("default"))) void blasmux_private_register_rank(void);
