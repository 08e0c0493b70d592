/* Runs LAPACK steps, one at a time, on a thread of their own: some block the host, and must not
 * hold up other clients' steps. */
#pragma once

#include "server/server.h"

int solver_start(void);

/* For the engine, when the previous call has finished. */
void solver_begin(const struct call *call);

/* How many calls have finished, and how the last one went. */
uint32_t solver_finished(void);
enum reason solver_outcome(struct span *span);

/* The library is being loaded, which may take long without being a hang. */
bool solver_is_loading(void);
