/* Intercepts Julia's BLAS and LAPACK calls. */
#pragma once

#include "cpu/object.h"

/* If the loaded object is Julia's runtime, points its dlsym slots at julia_lookup. The symbol is
 * weak, since the stand-in libblas.so.3 lacks this function. */
__attribute__((weak, visibility("hidden"))) void julia_redirect(const struct object *object);
