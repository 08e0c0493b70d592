/* The job that this process belongs to: all that runs under one `blasmux run`, the ranks of one
 * launch, or else a process with the children that it forks. */
#pragma once

#include <stdint.h>

enum identity_kind { IDENTITY_NAMED, IDENTITY_LAUNCHED, IDENTITY_FORKED };

struct job_identity {
    enum identity_kind kind;
    uint64_t id; /* the same in all its processes */
};

struct job_identity job_identify(void);

/* Of the job that has this name in BLASMUX_JOB. */
uint64_t job_id_of(const char *name);

/* The id for IDENTITY_FORKED if this is the process that loaded the library, and in its children 0.
 * It reads no settings. */
uint64_t job_id_if_root(void);
