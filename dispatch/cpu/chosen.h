/* The chosen library is the one that BLASMUX_CPU_BLAS names. It replaces a caller's own library
 * only if both have the same conventions (probe.h), since the caller was compiled for those. Except
 * for chosen_object, do not call these from a visitor (loaded.h). */
#pragma once

#include "cpu/provider.h"

/* For our constructor. Opens the library that the environment names at this moment. It parses a
 * private copy of the settings, so the program can still change them before its first call. */
void chosen_open_early(void);

/* Returns the chosen library if it has this family's names and can replace `own`, and else NULL.
 * The first refusal is logged with its cause. If `own` is NULL, the caller is assumed to use 32-bit
 * integers and gfortran's way of returning results. */
struct provider *chosen_replacement(struct provider *own, enum abi abi);

/* For a visitor: the index of the chosen library, usable or not, or NO_OBJECT. */
int chosen_object(const struct process *process);

/* Whether the chosen library has been tried and found unusable. */
bool chosen_was_refused(void);
