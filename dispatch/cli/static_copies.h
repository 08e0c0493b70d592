/* The doctor's search for an ELPA or a ScaLAPACK that cannot be pooled: one that is linked in
 * statically, or a shared ELPA that binds its own names. */
#pragma once

#include "cli/dynamic.h"
#include "cli/findings.h"

/* Looks at one program or library, and not at those that it needs. */
void static_copies_examine(struct findings *findings, const char *path, const struct dynamic *file);
