/* The plans of trmm and trsm. See planner.h. */
#pragma once

#include "client/plan/plan.h"

void triangular_plan_tile(struct plan *plan, int64_t room_bytes, int64_t limit_bytes);
void triangular_plan_arrange(struct plan *plan, int64_t memory_bytes);
bool triangular_plan_emit(const struct plan *plan, struct sink *sink, int64_t part);
