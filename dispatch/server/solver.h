/* Two threads for LAPACK's calls, which block and must not hold up other clients' steps. One
 * measures workspaces, so that a call can be admitted while the other runs a long step.
 * Only the engine calls these. */
#pragma once

#include "server/server.h"

enum solver_thread { SOLVER_SIZING, SOLVER_RUNNING, SOLVER_THREADS };

struct solver_result {
    enum reason reason;
    int64_t workspace_bytes, wanted_bytes; /* from sizing: what it needs, and what it could use */
    int64_t count;                         /* from running */
    int64_t start_ns, end_ns;
};

int solver_start(void);

/* When the thread's previous call has finished. Sizing takes an empty workspace. */
void solver_begin(enum solver_thread thread, const struct call *call, struct workspace workspace);

/* How many calls have finished, and how the last one went. */
uint32_t solver_finished(enum solver_thread thread);
struct solver_result solver_result(enum solver_thread thread);

/* Whether the running driver has only its check left to do. */
bool solver_outputs_are_final(void);

/* Naps, but not past the next time that one of the above changes. */
void solver_nap(int64_t ns);
