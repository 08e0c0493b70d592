/* The job that this process belongs to: all that runs under one `blasmux run`, the ranks of one
 * launch, or else a process with the children that it forks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Ranks may see different GPUs, so those cannot be counted. A node with more ranks than this is
 * taken to have several. */
enum { MOST_RANKS_PER_GPU = 16 };

enum identity_kind { IDENTITY_NAMED, IDENTITY_LAUNCHED, IDENTITY_FORKED };

struct job_identity {
    enum identity_kind kind;
    uint64_t id; /* the same in all its processes on one node */
};

/* It leaves the settings unread, so it may be asked when the library is loaded. */
struct job_identity job_identify(void);

/* Of the job that has this name in BLASMUX_JOB. */
uint64_t job_id_of(const char *name);

/* False also for an MPI job whose launcher we do not know, since we cannot tell. */
bool job_is_on_one_node(void);

/* How many of its ranks are taken to call one GPU at once. It is the same on every node. */
int job_ranks_per_gpu(void);
