/* The ranks of a call, and how they talk. Each front end brings the means that its library has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GRID_ALLREDUCE_WORDS = 8 };

struct position {
    int32_t row, col;
};

struct grid;

/* The functions below say what each must do. */
struct transport {
    void (*allreduce_max)(const struct grid *grid, int32_t *words, int32_t count);
    void (*open_private)(struct grid *grid);
    void (*close_private)(const struct grid *grid);
    void (*send)(const struct grid *grid, struct position to, void *words, int32_t count);
    void (*receive)(const struct grid *grid, struct position from, void *words, int32_t count);
};

struct grid {
    const struct transport *transport;
    const void *functions; /* the program's, which the transport calls */
    int32_t context;       /* a BLACS context, or a Fortran handle of an MPI communicator */
    int32_t rows, cols;
    struct position own;
    int32_t private_context; /* between grid_open_private and grid_close_private */
};

/* Whether this rank has a place in it. */
static inline bool grid_is_valid(const struct grid *grid)
{
    return grid->own.row >= 0 && grid->own.row < grid->rows && grid->own.col >= 0 &&
           grid->own.col < grid->cols;
}

static inline int32_t grid_ranks(const struct grid *grid)
{
    return grid->rows * grid->cols;
}

/* The ranks in row-major order. The first is the leader. */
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

/* All ranks call this, and get the largest of each of up to GRID_ALLREDUCE_WORDS int32_t. None may
 * be negative, since BLACS compares absolute values. It orders what the ranks do in shared memory
 * too.
 */
void grid_allreduce_max(const struct grid *grid, void *words, size_t bytes);

/* All ranks call these, around any of the two below. On the program's own context our messages
 * could be mixed up with one that it has sent and not yet received. */
void grid_open_private(struct grid *grid);
void grid_close_private(const struct grid *grid);

/* A multiple of four bytes. It waits until the receiver asks, so nothing is buffered. */
void grid_send(const struct grid *grid, struct position to, void *data, int64_t bytes);
void grid_receive(const struct grid *grid, struct position from, void *data, int64_t bytes);

/* Carries a hash on over further bytes. The result is not negative. */
int32_t grid_hash(int32_t hash, const void *data, size_t bytes);

/* Equal for processes that can share a pool and a server. Not negative. */
int32_t grid_node_id(void);
