/* The steps that are on the device, stream by stream. Only the engine changes them, and holds the
 * server's lock. */
#pragma once

#include "server/solver.h"

/* A step that is in flight on a stream or a solver. */
struct launched_step {
    struct client *client;
    enum queue queue;
    /* The step's number within its queue. */
    uint32_t index;
    int64_t cost_ns;
    enum reason outcome;
    /* A TASK_COMPARE, after which the client's step is still to do: see sharing.h. */
    bool is_comparison;
};

/* The least loaded of `count` streams from `first` on; among equals, the least recently chosen. */
int stream_choose(int first, int count);
/* How many steps are in flight on the stream. */
int stream_load(int stream);

/* The steps that are in flight on all solvers. */
struct solver_load {
    int steps;
    int64_t longest_ns; /* the largest of their estimated times */
    /* One of them has REQUEST_ALONE. */
    bool has_alone_step;
};

struct solver_load streams_solver_load(void);

/* stream_launch queues a step on a stream with fewer than STREAM_DEPTH in flight. stream_mark
 * queues a completion mark for all steps so far. A step completes when the device passes its mark,
 * even if the device refused the step, since part of it may have been queued. */
void stream_launch(int stream, struct launched_step step, const struct work *work);
void stream_mark(int stream);

/* Hands a task to a solver, whose stream needs no mark. */
void stream_launch_task(int stream, struct launched_step step, const struct solver_task *task);

/* Calls `complete` for each step that has finished. Returns how many there were. */
int streams_poll(void (*complete)(const struct launched_step *step));

/* Ends the server if the CUDA context has a sticky error or a stream has hung. `elapsed_ns` is the
 * time since the last check. */
void streams_check_health(int64_t elapsed_ns);

void streams_describe(struct status *status);
