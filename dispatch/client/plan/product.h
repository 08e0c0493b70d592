/* The plans of sums of products. See planner.h. */
#pragma once

#include "client/plan/plan.h"

/* How many tiles C has down and across, and how many slices k has. */
struct tile_counts {
    int64_t rows, cols, slices;
};

static inline struct tile_counts tile_counts_of(const struct plan *plan)
{
    return (struct tile_counts){divide_up(plan->call->m, plan->tile_m),
                                divide_up(plan->call->n, plan->tile_n),
                                divide_up(plan->call->k, plan->tile_k)};
}

void product_plan_tile(struct plan *plan, int64_t room_bytes, int64_t limit_bytes);
void product_plan_arrange(struct plan *plan, int64_t memory_bytes);
void product_plan_add_leading_slices(struct plan *plan, const struct rates *rates,
                                     int64_t memory_bytes);
bool product_plan_emit(const struct plan *plan, struct sink *sink, int64_t part);
