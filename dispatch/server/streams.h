/* The steps that are on the device, stream by stream. Only the engine changes them, and holds the
 * server's lock. */
#pragma once

#include "server/solver.h"

struct launched_step {
    struct client *client;
    enum queue queue;
    uint32_t index;
    int64_t cost_ns;
    enum reason outcome;
    bool is_comparison; /* it only prepares the step: see sharing.h */
};

/* The emptiest of `count` streams from `first` on. */
int stream_choose(int first, int count);
int stream_load(int stream);

/* The steps that the solvers have. */
struct solver_load {
    int steps;
    int64_t longest_ns; /* by their estimates */
    bool has_alone_step;
};

struct solver_load streams_solver_load(void);

/* Queues a step on a stream that has room. It lands after the stream's next mark, also if the
 * device refused it, since a part of it may have been queued. */
void stream_launch(int stream, struct launched_step step, const struct work *work);
void stream_mark(int stream);

/* The same for a solver's stream, which needs no mark. */
void stream_launch_task(int stream, struct launched_step step, const struct solver_task *task);

/* Hands over the steps that have finished. Returns how many. */
int streams_poll(void (*complete)(const struct launched_step *step));

/* Ends the server if the context is poisoned or a stream has hung. */
void streams_check_health(int64_t elapsed_ns);

void streams_describe(struct status *status);
