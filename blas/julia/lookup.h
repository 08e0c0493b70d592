/* Reaches the BLAS and LAPACK calls of Julia. */
#pragma once

#include "cpu/object.h"

/* For an object that has been loaded. It does nothing unless that is Julia's runtime. The stand-in
 * libblas.so.3 lacks this function. */
__attribute__((weak, visibility("hidden"))) void julia_redirect(const struct object *object);
