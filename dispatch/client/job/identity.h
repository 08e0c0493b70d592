/* The job that this process belongs to: all that runs under one `blasmux run`, the ranks of one
 * launch, or else a process with the children that it forks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Ranks may see different GPUs, so they cannot agree on a count of the node's GPUs. A node with
 * more ranks than this is taken to have several. */
enum { MOST_RANKS_PER_GPU = 16 };

/* What defines the job: BLASMUX_JOB, an MPI launcher's variables, or descent by fork. */
enum identity_kind { IDENTITY_NAMED, IDENTITY_LAUNCHED, IDENTITY_FORKED };

struct job_identity {
    enum identity_kind kind;
    uint64_t id; /* the same in all the job's processes on one node */
};

/* It does not call settings_get, which would freeze the settings, so it may be called while the
 * library is being loaded. */
struct job_identity job_identify(void);

/* Returns the id of the job whose BLASMUX_JOB is `name`. */
uint64_t job_id_of(const char *name);

/* False also for an MPI job whose launcher we do not know, since we cannot tell. */
bool job_is_on_one_node(void);

/* Returns how many of the job's ranks are assumed to call one GPU at once. It is the same on every
 * node. */
int job_ranks_per_gpu(void);
