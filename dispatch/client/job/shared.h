/* What the processes of a job share on one node. It exists before any of them can need it: a rank
 * attaches when the library is loaded, a parent before it forks, and `blasmux run` before it starts
 * the program. */
#pragma once

#include "client/job/table.h"
#include "protocol/gpu.h"

enum { JOB_MAX_GPUS = 256, JOB_MAX_RANKS = 4096 };

struct job_shared {
    uint64_t id;                                   /* see segment.h */
    atomic_bool is_under_run;                      /* `blasmux run` holds it */
    atomic_bool has_crashed[OP_COUNT][TYPE_COUNT]; /* see offload/crashes.h */

    atomic_bool has_attached[JOB_MAX_RANKS];
    _Atomic int ranks_attached;

    /* The GPUs that the table's entries name. */
    _Atomic int gpus_reserved;
    atomic_bool is_listed[JOB_MAX_GPUS];
    struct gpu gpus[JOB_MAX_GPUS];

    struct job_table table;
};

/* This process's job's, or NULL if the system refuses the memory. */
struct job_shared *job_shared_get(void);

/* For `blasmux run`, which keeps the memory until it ends. Without a name, it is that of the job
 * which the command itself belongs to. */
void job_shared_hold(const char *name);

/* Whether every rank of the launch has attached. Ranks in containers of their own never do. */
bool job_shared_reaches_all(const struct job_shared *job);

/* The GPU's place in the list, to which it is added if need be. -1 if the list is full. */
int job_shared_list_gpu(struct job_shared *job, const struct gpu *gpu);
