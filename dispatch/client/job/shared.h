/* What the processes of a job share on one node. It exists before any of them can need it: a rank
 * attaches when the library is loaded, a parent before it forks, and `blasmux run` before it starts
 * the program. */
#pragma once

#include "client/job/table.h"
#include "protocol/gpu.h"

enum { JOB_MAX_GPUS = 256, JOB_MAX_RANKS = 4096 };

struct job_shared {
    uint64_t id;                                   /* see segment.h */
    atomic_bool is_under_run;                      /* `blasmux run` has attached it */
    atomic_bool has_crashed[OP_COUNT][TYPE_COUNT]; /* see offload/crashes.h */

    atomic_bool has_attached[JOB_MAX_RANKS]; /* by rank */
    _Atomic int ranks_attached;

    /* The GPUs that the table's entries refer to. gpus_reserved hands out a slot of `gpus`, and
     * is_listed publishes the slot once it is written. */
    _Atomic int gpus_reserved;
    atomic_bool is_listed[JOB_MAX_GPUS];
    struct gpu gpus[JOB_MAX_GPUS];

    struct job_table table;
};

/* Returns the shared memory of this process's job, or NULL if the system refuses it. */
struct job_shared *job_shared_get(void);

/* For `blasmux run`: attaches the memory of the job `name`, which then lasts until the command
 * ends. A NULL name stands for the job that the command itself belongs to. */
void job_shared_hold(const char *name);

/* Whether every rank of the launch has attached. Ranks in containers of their own never do. */
bool job_shared_reaches_all(const struct job_shared *job);

/* Returns the GPU's index in job->gpus, where it is added if need be, or -1 if that is full. */
int job_shared_list_gpu(struct job_shared *job, const struct gpu *gpu);
