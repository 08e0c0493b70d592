/* Lets LAPACK calls with equal inputs share one solve, as when all ranks diagonalise one matrix.
 *
 * The first call saves a copy of its inputs, since solving destroys them. A later call with the
 * same arguments and fingerprint is compared with that copy, bit for bit. If it is equal, it waits
 * without occupying a solver, and then copies the first call's outputs. Only a call that began
 * before the solve ended may do so: nothing is cached. Only the engine calls these functions. */
#pragma once

#include "server/solver.h"

/* The device memory that a LAPACK call needs for a saved copy of its inputs. Returns 0 for any
 * other call, if there is no other client, or if comparing would take longer than solving. */
int64_t sharing_saved_inputs_bytes(const struct client *client);

/* Sets the next task for a client's LAPACK step, and its estimated time. Returns false while the
 * client must wait for another call's solve. */
bool sharing_next_task(struct client *client, const struct call *call, struct solver_task *task,
                       int64_t *cost_ns);

/* Record that the task starts on a stream, and that it has ended. A call that copies another's
 * outputs also gets that solve's failure, in result->reason. */
void sharing_task_begins(struct client *client, const struct solver_task *task, int stream);
void sharing_task_ends(struct client *client, struct solver_result *result);

/* Called at the end of every call. If the call computed a shared solve, the solve takes over its
 * grant, from which other calls may still copy. */
void sharing_end(struct client *client);
