/* What is left to do of a level-3 call's C, and which GPU is to do it. It outlasts each offload, so
 * the next server, another GPU or the CPU can go on exactly where one has stopped.
 *
 * C is kept track of in lines. A line is one column of one tile. For a triangle on the right it is
 * a row, since such a call overwrites its input row by row. */
#pragma once

#include "client/plan/plan.h"

/* A line's state is one of these, or else the number of the lane that is to compute it. */
enum {
    LINE_FOR_CPU = 254, /* the GPU's result was not finite */
    LINE_DONE = 255
};

struct remainder {
    const struct call *call;
    bool by_rows;
    int64_t tile_rows, tile_cols;
    uint8_t *states;
    bool has_done, has_lines_for_cpu;
};

/* Gives every line to lane 0. Returns false if there is no memory. */
bool remainder_open(struct remainder *remainder, const struct plan *plan);
void remainder_close(struct remainder *remainder);

/* Here and below, a block lies within one row of tiles. */
void remainder_mark(struct remainder *remainder, struct block block, uint8_t state);

/* Finds the first run of lines in *rest that have this state, and leaves in *rest what follows it.
 * Returns false if there is none. */
bool remainder_next(const struct remainder *remainder, struct block *unsearched, uint8_t state,
                    struct block *run);

struct unfinished {
    int64_t tiles, elements;
};

/* Gives every line that a GPU has yet to compute back to lane 0. Returns how much that is. */
struct unfinished remainder_reset(struct remainder *remainder);

/* Deals the unfinished tiles to at most so many lanes, evenly by elements and with neighbours
 * together. Returns how many lanes got any. Those are the first, and `shares` gets the number of
 * elements of each. */
int remainder_distribute(struct remainder *remainder, int lanes, int64_t *shares);

/* Gives `visit` each run of lines that is not done. */
void remainder_visit(struct remainder *remainder,
                     void (*visit)(void *argument, const struct call *call, struct block block),
                     void *argument);
