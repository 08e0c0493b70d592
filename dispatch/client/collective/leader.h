/* What one rank of the grid does for all: it has the call weighed, provides the pool, and makes the
 * plain call. */
#pragma once

#include "client/collective/description.h"
#include "client/collective/pool.h"
#include "client/route/decision.h"

/* It starts as zero bytes, and lasts through all the rounds of one call. */
struct leader {
    struct grid_costs costs;
    struct decision decision; /* without a call, until one was made */
};

/* The leader's word to the grid. The others bring zeros to that meeting. */
struct pool_offer {
    int32_t reason;
    int32_t node;
    int32_t is_new;
    struct pool_name pool;
};

/* Returns the pool, unless the offer has a reason. It starts to connect, and does not wait. */
struct pool_header *leader_offer_pool(struct leader *leader, const struct collective *collective,
                                      bool is_multi_node, int64_t bytes, struct pool_offer *offer);

/* Runs the gathered call, and sets its count. The results replace the inputs in the pool. After a
 * failure the device may still write there, and *again says whether another round should follow. */
enum reason leader_offload(struct leader *leader, struct collective *collective, bool *again);

/* The call goes to its library. Equal calls of other grids are to follow it there. */
void leader_decline(struct leader *leader, const struct collective *collective, enum reason reason);
