/* Chooses the solver for a LAPACK step. Only the engine calls these, with the server's lock. */
#pragma once

#include "server/server.h"

/* The stream of a free solver for a step with this estimated time, or -1 if the step must wait. */
int solver_choose(int64_t cost_ns, bool runs_alone);

/* Opens another solver for a step that must wait, if the step could use it. Solvers open only on
 * demand, so a server with one caller never pays for a second. */
void solver_request(int64_t cost_ns, bool runs_alone);
