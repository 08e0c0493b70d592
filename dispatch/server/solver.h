/* Threads for LAPACK's calls, which block and must not hold up other clients' steps. Each of the
 * solvers runs one driver at a time, on its own stream. One more thread measures workspaces, so
 * that a call can be admitted while all solvers are busy. Only the engine calls these. */
#pragma once

#include "server/server.h"

/* A thread is known by its stream. The one that measures has none, and takes the next number. */
enum { SOLVER_SIZING = STREAM_SOLVER + SOLVERS };

enum solver_task_kind {
    TASK_SOLVE,          /* or, with an empty workspace, measure that */
    TASK_SAVE_AND_SOLVE, /* copy the inputs to `other`, and then solve */
    TASK_COMPARE,        /* the inputs, with those of `other` */
    TASK_COPY_OUTPUTS,   /* the outputs and the count of `other` */
};

struct solver_task {
    enum solver_task_kind kind;
    struct call call, other;
    struct workspace workspace;
};

struct solver_result {
    enum reason reason;
    int64_t workspace_bytes, wanted_bytes; /* from sizing: what it needs, and what it could use */
    int64_t count;                         /* from running */
    bool is_equal;                         /* from comparing */
    int64_t start_ns, end_ns;
};

/* Starts the sizing thread and the first solver. */
int solver_start(void);

/* Begins to load the library and make a solver's handles, unless that is being done for another or
 * has lately failed. The first solver counts as open anyway: it does so in its first call. */
void solver_open(int thread);
bool solver_is_open(int thread);

/* When the thread is open and idle. */
void solver_begin(int thread, const struct solver_task *task);

/* Whether its last job has finished, and how that went. */
bool solver_is_idle(int thread);
struct solver_result solver_result(int thread);

/* Whether a JOB_KEEP has made its copy. */
bool solver_inputs_are_saved(int thread);

/* Whether the running driver has only its check left to do. */
bool solver_outputs_are_final(int thread);

/* Naps, but not past the next time that one of the above changes. */
void solver_nap(int64_t ns);
