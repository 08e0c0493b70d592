/* BLASMUX_CPU_BLAS. It takes the place only of a library with the same conventions, since those are
 * what the caller was built for. Not for a visitor, unless said. */
#pragma once

#include "cpu/provider.h"

/* Opens what the environment names now, without fixing the process's settings. */
void chosen_open_early(void);

/* The chosen library, if it has the family and can take the other's place; else NULL, having said
 * why once. Without another, the caller is taken to have 32-bit integers and gfortran's results. */
struct provider *chosen_replacement(struct provider *own, enum abi abi);

/* For a visitor: the object that was opened for the setting, usable or not; or NO_OBJECT. */
int chosen_object(const struct process *process);

/* Whether it has been tried and found unusable. */
bool chosen_was_refused(void);
