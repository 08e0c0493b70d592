/* The planner: a pure function from a call to uploads, runs and downloads. It works in two stages.
 *
 * The tiles decide the result's bits, so they depend only on the arguments and on the server's
 * memory limit, which is a setting. The arrangement, that is the slots and the order, suits the
 * memory that is on offer now, and has no effect on the bits.
 *
 * In a BLAS plan the downloads cover the output exactly once. A product's download holds
 * alpha * A * B alone, and the client adds beta * C. A LAPACK plan is committed as a whole. */
#pragma once

#include "client/plan/plan.h"

/* Takes a valid call that is not trivial. Returns false if it cannot be cut to fit the limit. */
bool plan_tile(struct plan *plan, const struct call *call, int64_t limit_bytes);

/* For a plan with tiles. It takes `least_bytes` if the memory is less than that. */
void plan_arrange(struct plan *plan, int64_t memory_bytes);

/* Reorders a product whose kernels outlast its uploads, so that they need not wait for operands.
 * That takes room for all of C. Without it, or in a crowd that keeps the GPU busy anyway, the plan
 * stays as it is. */
void plan_add_leading_slices(struct plan *plan, const struct rates *rates, int64_t memory_bytes,
                             bool crowded);

/* A plan is emitted part by part, so that its receiver can do other work in between. The second
 * returns whether parts remain. */
void plan_rewind(const struct plan *plan, struct sink *sink);
bool plan_emit_part(const struct plan *plan, struct sink *sink);
