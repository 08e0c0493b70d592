/* Lets LAPACK calls with equal inputs share one solve, as when all ranks diagonalise one matrix.
 *
 * The first call keeps a copy of its inputs, since solving destroys them. A later one with the same
 * arguments and fingerprint is compared with that copy, bit for bit. If it is equal, it waits
 * without a solver and then takes over the outputs. Only a call that began before the solve ended
 * may do so: nothing is cached. Only the engine calls these. */
#pragma once

#include "server/solver.h"

/* The device memory in which a call that is being admitted should keep its inputs, or 0. */
int64_t sharing_saved_inputs_bytes(const struct client *client);

/* What a solver should do next for a client's LAPACK step, and how long that may take. Returns
 * false while the client waits for another's solve. */
bool sharing_next_task(struct client *client, const struct call *call, struct solver_task *task,
                       int64_t *cost_ns);

/* That job starts on a stream, and ends. A call that takes over a result gets its reason too. */
void sharing_task_begins(struct client *client, const struct solver_task *task, int stream);
void sharing_task_ends(struct client *client, struct solver_result *result);

/* At the end of any call. If others still need the call's grant, this takes it. */
void sharing_end(struct client *client);
