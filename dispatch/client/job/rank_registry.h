/* Which ranks of a launch have libblasmux_scalapack.so. A vote hangs unless all take part, and a
 * wrapper that sets LD_PRELOAD takes the library from its rank. So under `blasmux run` each rank
 * signs in, and the first to reach a pooled call decides for all whether they vote. */
#pragma once

#include <stdbool.h>

/* For that library's constructor. A rank signs in once it also has MPI: until then it may be the
 * wrapper itself. */
void rank_registry_note_library(void);

/* For when MPI is loaded later, as in Python. */
void rank_registry_note_mpi(void);

/* Whether every rank had signed in when the first one asked. If not, that one warns. */
bool rank_registry_is_complete(void);
