/* How the ranks of a call talk: by the program's BLACS. They meet on the descriptor's own context.
 */
#pragma once

#include "client/collective/entry.h"

struct position {
    int32_t row, col;
};

struct grid {
    const struct blacs *blacs;
    int32_t context;
    int32_t rows, cols;
    struct position own;
    int32_t private_context; /* between grid_open_private and grid_close_private */
};

/* Returns false if the context is invalid, or this rank is outside it. */
bool grid_describe(struct grid *grid, const struct blacs *blacs, int32_t context);

static inline int32_t grid_ranks(const struct grid *grid)
{
    return grid->rows * grid->cols;
}

/* The ranks in some order. The first is the leader. */
static inline struct position grid_position(const struct grid *grid, int32_t index)
{
    return (struct position){index / grid->cols, index % grid->cols};
}

static inline bool grid_leads(const struct grid *grid)
{
    return grid->own.row == 0 && grid->own.col == 0;
}

/* All ranks call this, and get the largest of each int32_t. None may be negative, since BLACS
 * compares absolute values. It orders what the ranks do in shared memory too. */
void grid_meet(const struct grid *grid, void *words, size_t bytes);

/* All ranks call these, around any of the two below. BLACS's messages have no tags, so on the
 * program's context ours would be mixed up with one that it has sent and not yet received. */
void grid_open_private(struct grid *grid);
void grid_close_private(const struct grid *grid);

/* A multiple of four bytes. It waits until the receiver asks, so BLACS never buffers much. */
void grid_send(const struct grid *grid, struct position to, void *data, int64_t bytes);
void grid_receive(const struct grid *grid, struct position from, void *data, int64_t bytes);

/* Carries a hash on over further bytes. The result is not negative. */
int32_t grid_hash(int32_t hash, const void *data, size_t bytes);

/* Equal for processes that can share a pool and a server. Not negative. */
int32_t grid_node(void);
