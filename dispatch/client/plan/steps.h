/* What the three kinds of plan share: slots of device memory, and steps that follow whatever last
 * touched their slots. */
#pragma once

#include "client/plan/plan.h"

/* The size of equal tiles, none above the limit, that cover a length. */
int64_t tile_size(int64_t length, int64_t limit);

/* A quarter of a length, within the sizes at which kernels are both efficient and short. */
int64_t tile_size_for_overlap(int64_t length);

/* Sums the pools into device_bytes, and says whether they fit. */
bool plan_fits(struct plan *plan, int64_t memory_bytes);

/* The pool's least recently used slot, given over to a block. */
struct slot *slot_take(const struct plan *plan, struct sink *sink, enum slot_kind kind,
                       enum operand operand, struct block block);

/* The slot that holds a block, or NULL. */
struct slot *slot_find(const struct plan *plan, struct sink *sink, enum operand operand,
                       struct block block);

/* The slot that holds a block of an input. If none does, one of the pool is filled. */
struct slot *slot_fetch(const struct plan *plan, struct sink *sink, enum slot_kind kind,
                        enum operand operand, struct block block);

/* Both copy the slot's logical elements, in strips. A download brings only the lines that are
 * wanted, though the whole tile was computed. */
void slot_upload(const struct plan *plan, struct sink *sink, struct slot *slot);
void slot_download(const struct plan *plan, struct sink *sink, struct slot *slot);

/* Whether any line of a tile of C is this plan's to compute. */
bool tile_is_wanted(const struct plan *plan, struct block tile);

/* An operand of a run: it starts at this element of a slot. */
struct slot_position {
    struct slot *slot;
    int64_t row, col;
};

/* The call's own matrices are ignored. */
void run_emit(struct sink *sink, const struct call *call,
              const struct slot_position positions[OPERAND_COUNT]);
