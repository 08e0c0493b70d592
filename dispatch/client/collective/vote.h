/* The first meeting of a call, in which the ranks say all that can differ between them. */
#pragma once

#include "client/collective/description.h"

/* The same on all ranks. */
struct vote {
    enum reason reason; /* some rank's objection */
    bool is_multi_node; /* the grid is on several nodes */
    bool shares_input;  /* B is A on every rank */
};

/* Whether the job is known to have our library on every rank. Without that nobody may vote. */
bool vote_is_safe(void);

/* `objection` is what else this rank has against the call, and `pool_bytes` what it would need. */
struct vote vote_allreduce(const struct collective *collective, enum reason local_reason,
                           int64_t pool_bytes);
