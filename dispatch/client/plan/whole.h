/* The plans of operations that are never tiled. See planner.h. */
#pragma once

#include "client/plan/plan.h"

void whole_plan_tile(struct plan *plan, int64_t room_bytes, int64_t limit_bytes);
bool whole_plan_emit(const struct plan *plan, struct sink *sink, int64_t part);

/* Returns the plan's one run, without its operands' offsets. */
struct wire_run whole_plan_describe(const struct plan *plan);
