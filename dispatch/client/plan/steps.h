/* What the three kinds of plan share: slots of device memory, and steps that each depend on the
 * last steps to touch their slots. */
#pragma once

#include "client/plan/plan.h"

/* Returns the edge of the fewest tiles of at most `limit` that cover `length`: about equal ones,
 * rounded up to a multiple of 64 where the limit allows. */
int64_t tile_size(int64_t length, int64_t limit);

/* Returns a tile edge of about a quarter of `length`, so that transfers overlap kernels. It is kept
 * to the range in which kernels are both efficient and short. */
int64_t tile_size_for_overlap(int64_t length);

/* Whether the plan's slots fit in `memory_bytes` and in PLAN_MAX_SLOTS. If they are not too many,
 * it sets `device_bytes` to their total size. */
bool plan_fits(struct plan *plan, int64_t memory_bytes);

/* Evicts the least recently used slot of a kind, assigns it to `block` and returns it. */
struct slot *slot_take(const struct plan *plan, struct sink *sink, enum slot_kind kind,
                       enum operand operand, struct block block);

/* Returns the slot that holds `block`, or NULL. */
struct slot *slot_find(const struct plan *plan, struct sink *sink, enum operand operand,
                       struct block block);

/* Returns the slot that holds a block of an input. If none does, the block is first uploaded to a
 * slot of `kind`. */
struct slot *slot_fetch(const struct plan *plan, struct sink *sink, enum slot_kind kind,
                        enum operand operand, struct block block);

/* Both emit the pieces that cover the elements of the slot's block, in strips. A download brings
 * only the lines of the plan's lane, though the whole tile was computed. */
void slot_upload(const struct plan *plan, struct sink *sink, struct slot *slot);
void slot_download(const struct plan *plan, struct sink *sink, struct slot *slot);

/* Whether the plan's lane is to compute any line of this tile of C. */
bool tile_is_wanted(const struct plan *plan, struct block tile);

/* Where an operand of a run starts: at this row and column of a slot's block. */
struct slot_position {
    struct slot *slot;
    int64_t row, col;
};

/* Emits a run of `call` on the operands at `positions`. The call's own matrices are ignored. */
void run_emit(struct sink *sink, const struct call *call,
              const struct slot_position positions[OPERAND_COUNT]);
