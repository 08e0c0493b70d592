/* Records which ranks of a launch have loaded libblasmux_scalapack.so. The vote before a pooled
 * call hangs unless all ranks take part, and a wrapper script that sets LD_PRELOAD removes the
 * library from its rank. So under `blasmux run` each rank registers, and the first to reach a
 * pooled call decides for all whether they vote. */
#pragma once

#include <stdbool.h>

/* For that library's constructor. A process registers only once it also has MPI: until then it may
 * be the wrapper script. */
void rank_registry_note_library(void);

/* For when MPI is loaded later, as in Python. */
void rank_registry_note_mpi(void);

/* Whether every rank had registered when the first rank called this. If not, that rank warns. */
bool rank_registry_is_complete(void);
