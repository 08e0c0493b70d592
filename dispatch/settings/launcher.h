/* What an MPI launcher or a batch system says of this process. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "settings/auto.h"

/* A number is AUTO if the launcher does not give it. */
struct launcher {
    int64_t rank, ranks, local_ranks, nodes;
    bool is_unknown;   /* an unknown launcher started this process, and gives no such counts */
    int64_t proxy_fd;  /* a socket to the launcher's daemon on this node */
    uint64_t identity; /* the same on all ranks of one launch */

    /* Only Slurm gives these. */
    int64_t task_pid;     /* the task that Slurm started: this process or an ancestor */
    int64_t job_cpus;     /* the fewest CPUs that the job has on any node */
    int64_t step_cpus;    /* the step's CPUs on this node */
    cpu_set_t task_cores; /* what the step's tasks on this node are bound to; may be empty */
};

struct launcher launcher_read(char *const *environment);

/* Completes the identity under MPICH's Hydra, which puts none in the environment. */
void launcher_identify(struct launcher *job);
