/* How many threads may copy for a call without taking cores from the job's other ranks. */
#pragma once

#include <sched.h>

#include "protocol/wire.h"

struct cores {
    int own;              /* threads on the caller's own cores, the caller included */
    int borrowed;         /* helper threads on idle cores of the job's cpuset */
    cpu_set_t borrowable; /* the job's cores that the caller is not bound to */
};

/* Returns how many threads a call that moves `bytes` bytes has work for. */
static inline int64_t cores_useful(int64_t bytes)
{
    /* Waking a helper takes as long as copying this much. */
    const int64_t solo_bytes = 256 * KIB;
    return bytes > solo_bytes ? 2 * bytes / solo_bytes + 1 : 1;
}

/* Returns how many threads may copy on the caller's own cores. `machine` is all the cores that the
 * job may use. `status_page` is NULL before there is a server. */
int cores_share(const struct status_page *status_page, const cpu_set_t *machine);

/* Returns the number of an MPI job's ranks on this node if they leave the server no core, else
 * 0. */
int cores_packed_ranks(const cpu_set_t *machine);

/* Chooses the threads for one call. `awake` counts this caller's helpers that are still running,
 * whose cores count as idle. `most` is how many threads the call has work for. */
struct cores cores_choose(const struct status_page *status_page, const cpu_set_t *machine,
                          int awake, int64_t most);
