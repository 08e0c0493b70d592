/* What the leader, the grid's rank (0, 0), does for all ranks: it chooses between GPU and CPU,
 * provides the pool, and offloads the gathered call. */
#pragma once

#include "client/collective/description.h"
#include "client/collective/pool.h"
#include "client/route/decision.h"

/* The leader's state through all rounds of one call. It must start zeroed. */
struct leader {
    struct grid_costs costs;
    struct decision decision; /* decision.call is NULL until the decision is made */
};

/* What the leader broadcasts after the vote. The broadcast is an all-reduce to which the other
 * ranks contribute zeros. */
struct pool_offer {
    int32_t reason; /* why the leader declines the call, or REASON_NONE */
    int32_t node;   /* the leader's grid_node_id */
    int32_t is_new; /* the pool was made for this call, and has no pages yet */
    struct pool_name pool;
};

/* Decides the call and fills in `offer`. Returns a pool of at least `bytes`, or NULL if
 * offer->reason is set. It starts to connect to a server, and does not wait. */
struct pool_header *leader_offer_pool(struct leader *leader, const struct collective *collective,
                                      bool is_multi_node, int64_t bytes, struct pool_offer *offer);

/* Offloads the gathered call, and sets call.count. The results replace the inputs in the pool.
 * After a failure the device may still write to the pool, and *again says whether another round
 * should follow. */
enum reason leader_offload(struct leader *leader, struct collective *collective, bool *again);

/* Logs that the call goes to its library, and notes that in the job's table, so that equal calls on
 * other grids do the same. */
void leader_decline(struct leader *leader, const struct collective *collective, enum reason reason);
