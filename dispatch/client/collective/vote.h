/* The vote: a call's first all-reduce, which combines everything that can differ between its ranks.
 * Any rank can decline the call for all. */
#pragma once

#include "client/collective/description.h"

/* The vote's result, which is the same on all ranks. */
struct vote {
    enum reason reason; /* why some rank declines, or REASON_NONE */
    bool is_multi_node; /* the grid is on several nodes */
    bool shares_input;  /* B is A on every rank */
};

/* Whether every rank of the job is known to have libblasmux_scalapack.so. Otherwise no rank may
 * vote, since the all-reduce would hang. */
bool vote_is_safe(void);

/* Collective. `local_reason` is a further reason for which this rank declines, or REASON_NONE.
 * `pool_bytes` is what the call would need of a pool. */
struct vote vote_allreduce(const struct collective *collective, enum reason local_reason,
                           int64_t pool_bytes);
