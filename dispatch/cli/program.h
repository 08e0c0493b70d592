/* The doctor's check of how one program is linked to BLAS. */
#pragma once

#include "cli/findings.h"

/* Says how a program reaches BLAS, and whether blasmux would see its calls. */
void program_examine(struct findings *findings, const char *name);
