/* The planner: a pure function from a call to uploads, runs and downloads. It works in two stages.
 *
 * First plan_tile chooses the tiles. They decide the result's bits, so they depend only on the
 * arguments and on the server's memory limit, which is a setting. Then plan_arrange chooses the
 * arrangement: the number of slots and the order of the tiles. That suits the memory on offer at
 * the moment, and has no effect on the bits.
 *
 * In a BLAS plan the downloads cover the output exactly once. A product's download holds alpha*A*B
 * alone, and the client adds beta*C. A LAPACK plan is committed as a whole. */
#pragma once

#include "client/plan/plan.h"

/* Starts a plan for a valid call that is not trivial. Returns false if the call cannot be cut to
 * fit in `limit_bytes` of device memory. */
bool plan_tile(struct plan *plan, const struct call *call, int64_t limit_bytes);

/* Arranges a plan's tiles in at most `memory_bytes`, or in its `least_bytes` if that is more. */
void plan_arrange(struct plan *plan, int64_t memory_bytes);

/* Sets `leading_slices` for a product whose kernels take longer than its uploads, so that the first
 * kernels need not wait for operands. That takes slots for all of C. The plan stays as it is if
 * they do not fit in `memory_bytes`, or if other clients keep the GPU busy anyway (`crowded`). */
void plan_add_leading_slices(struct plan *plan, const struct rates *rates, int64_t memory_bytes,
                             bool crowded);

/* A plan is emitted part by part, so that its receiver can do other work in between. plan_rewind
 * resets the sink to the first part. plan_emit_part emits the next, and returns whether more
 * remain. */
void plan_rewind(const struct plan *plan, struct sink *sink);
bool plan_emit_part(const struct plan *plan, struct sink *sink);
