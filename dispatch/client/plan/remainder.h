/* A remainder records which parts of a level-3 call's C are still to be computed, and by which GPU.
 * It outlasts each offload, so that the next server, another GPU or the CPU can go on exactly where
 * an offload stopped.
 *
 * A line is the unit in which C is tracked and committed: one column of one tile. For trmm and trsm
 * with A on the right it is one row of C, since those overwrite their input row by row.
 *
 * A lane is the number of one of the GPUs that share the call (offload/split.h). A call on a single
 * GPU has only lane 0. */
#pragma once

#include "client/plan/plan.h"

/* A line's state is one of these, or else the number of the lane that is to compute it. */
enum {
    LINE_FOR_CPU = 254, /* the GPU's result was not finite */
    LINE_DONE = 255
};

struct remainder {
    const struct call *call;
    bool by_rows;                     /* lines are rows */
    int64_t tile_rows, tile_cols;     /* the size of C's tiles */
    uint8_t *states;                  /* one for each line */
    bool has_done, has_lines_for_cpu; /* some line has been marked with that state */
};

/* Assigns every line to lane 0. Returns false if there is no memory. */
bool remainder_open(struct remainder *remainder, const struct plan *plan);
void remainder_close(struct remainder *remainder);

/* Sets the state of the block's lines. Here and below, a block lies within one row of tiles. */
void remainder_mark(struct remainder *remainder, struct block block, uint8_t state);

/* Sets *run to the first consecutive lines in *unsearched that have `state`, and shrinks
 * *unsearched to the lines after them. Returns false if no line has that state. */
bool remainder_next(const struct remainder *remainder, struct block *unsearched, uint8_t state,
                    struct block *run);

struct unfinished {
    int64_t tiles, elements;
};

/* Assigns every line that a GPU has yet to compute to lane 0. Returns how much work that is. */
struct unfinished remainder_reset(struct remainder *remainder);

/* Distributes the unfinished tiles among at most `lanes` lanes, evenly by elements and keeping
 * neighbours together. Returns how many lanes got tiles. Those are the lowest numbered, and
 * shares[i] is set to the number of elements of lane i. */
int remainder_distribute(struct remainder *remainder, int lanes, int64_t *shares);

/* Marks every line that is not done as LINE_FOR_CPU, and calls `visit` for each block of
 * consecutive such lines. */
void remainder_visit(struct remainder *remainder,
                     void (*visit)(void *argument, const struct call *call, struct block block),
                     void *argument);
