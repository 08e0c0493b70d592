/* Threads for LAPACK's calls, which block and must not hold up other clients' steps. Each of the
 * solvers runs one driver at a time, on its own stream. One more thread measures workspaces, so
 * that a call can be admitted while all solvers are busy. Only the engine calls these. */
#pragma once

#include "server/server.h"

/* The `thread` arguments below are a solver's stream, or SOLVER_SIZING for the thread that measures
 * workspaces and has no stream. */
enum { SOLVER_SIZING = STREAM_SOLVER + SOLVERS };

enum solver_task_kind {
    TASK_SOLVE,          /* run the driver; with an empty workspace, only measure it */
    TASK_SAVE_AND_SOLVE, /* copy the inputs to `other`, and then solve */
    TASK_COMPARE,        /* compare the inputs with those of `other` */
    TASK_COPY_OUTPUTS,   /* copy the outputs and the count from `other` */
};

struct solver_task {
    enum solver_task_kind kind;
    struct call call, other;
    struct workspace workspace;
};

struct solver_result {
    enum reason reason;
    /* From sizing: the workspace that the driver needs, and that with its optional part, or 0. */
    int64_t workspace_bytes, wanted_bytes;
    int64_t count; /* the call's count, such as a rank */
    bool is_equal; /* the result of TASK_COMPARE */
    int64_t start_ns, end_ns;
};

/* Starts the sizing thread and the first solver. */
int solver_start(void);

/* Has the thread load cuSOLVER and make its handles, without waiting for it. Does nothing while any
 * solver is being opened, or for a second after one has failed to open. The first solver always
 * counts as open, since it opens itself in its first task. */
void solver_open(int thread);
bool solver_is_open(int thread);

/* Hands a task to a thread, which must be open and idle. */
void solver_begin(int thread, const struct solver_task *task);

/* Whether the thread's last task has finished, and that task's result. */
bool solver_is_idle(int thread);
struct solver_result solver_result(int thread);

/* Whether a TASK_SAVE_AND_SOLVE has finished copying the inputs. */
bool solver_inputs_are_saved(int thread);

/* Whether the running driver has only its check left to do. */
bool solver_outputs_are_final(int thread);

/* Sleeps for `ns`, or until a solver changes what any query above returns. */
void solver_nap(int64_t ns);
