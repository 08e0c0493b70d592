/* The process grid of a call, and communication among its ranks. Each front end supplies a
 * transport: BLACS for ScaLAPACK, MPI for ELPA. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GRID_ALLREDUCE_WORDS = 8 };

struct position {
    int32_t row, col;
};

struct grid;

/* Each member implements the grid_ function of the same name. `count` is in 32-bit words. */
struct transport {
    void (*allreduce_max)(const struct grid *grid, int32_t *words, int32_t count);
    void (*open_private)(struct grid *grid);
    void (*close_private)(const struct grid *grid);
    void (*send)(const struct grid *grid, struct position to, void *words, int32_t count);
    void (*receive)(const struct grid *grid, struct position from, void *words, int32_t count);
};

struct grid {
    const struct transport *transport;
    const void *functions; /* the program's struct blacs or struct mpi */
    int32_t context;       /* a BLACS context, or a Fortran handle of an MPI communicator */
    int32_t rows, cols;
    struct position own;
    int32_t private_context; /* valid between grid_open_private and grid_close_private */
};

/* Whether this rank is a member of the grid. */
static inline bool grid_is_valid(const struct grid *grid)
{
    return grid->own.row >= 0 && grid->own.row < grid->rows && grid->own.col >= 0 &&
           grid->own.col < grid->cols;
}

static inline int32_t grid_ranks(const struct grid *grid)
{
    return grid->rows * grid->cols;
}

/* Ranks are indexed in row-major order. Index 0 is the leader. */
static inline struct position grid_position(const struct grid *grid, int32_t index)
{
    return (struct position){index / grid->cols, index % grid->cols};
}

static inline int32_t grid_index(const struct grid *grid, struct position rank)
{
    return rank.row * grid->cols + rank.col;
}

static inline bool grid_is_leader(const struct grid *grid)
{
    return grid->own.row == 0 && grid->own.col == 0;
}

/* An in-place all-reduce with MPI_MAX over up to GRID_ALLREDUCE_WORDS int32_t. No word may be
 * negative, since BLACS compares absolute values. It is also a barrier: what any rank wrote to the
 * pool before the call is visible to all after it. */
void grid_allreduce_max(const struct grid *grid, void *words, size_t bytes);

/* Collective. They make and free a private copy of the grid's context, for grid_send and
 * grid_receive. On the program's own context, those messages could be confused with one that the
 * program has sent and not yet received. */
void grid_open_private(struct grid *grid);
void grid_close_private(const struct grid *grid);

/* Rendezvous protocol: the sender waits for the receiver's request, so nothing is buffered. `bytes`
 * must be a multiple of 4. */
void grid_send(const struct grid *grid, struct position to, void *data, int64_t bytes);
void grid_receive(const struct grid *grid, struct position from, void *data, int64_t bytes);

/* A non-negative id that is equal for processes that can share a pool and a server. */
int32_t grid_node_id(void);
