/* The transport for ELPA. It calls MPI by the Fortran names, which need no header. Each MPI has its
 * own values for constants such as MPI_INTEGER and MPI_MAX, so this file creates a datatype and a
 * reduction operation instead.
 *
 * Every integer is passed in 64 bits. On a little-endian machine that suits an MPI with either
 * 32-bit or 64-bit integers. */
#include "client/elpa/mpi.h"

#include "base/sizes.h"

typedef const int64_t *in;
typedef int64_t *out;

enum { STATUS_WORDS = 16 }; /* more than any MPI_STATUS_SIZE */

static const struct mpi *mpi_of(const struct grid *grid)
{
    return grid->functions;
}

/* A datatype for int32_t: the integer of 9 decimal digits. MPI owns the handle, which must not be
 * freed. */
static int64_t word_type(const struct grid *grid)
{
    int64_t type = 0;
    ((void (*)(in, out, out))mpi_of(grid)->type_create)(&(int64_t){9}, &type, &(int64_t){0});
    return type;
}

/* The user-defined reduction that stands in for MPI_MAX. */
static void words_max(const int32_t *others, int32_t *words, const int32_t *count, in type)
{
    (void)type;
    for (int32_t i = 0; i < *count; i++)
        words[i] = (int32_t)max64(words[i], others[i]);
}

static void mpi_allreduce_max(const struct grid *grid, int32_t *words, int32_t count)
{
    if (grid_ranks(grid) == 1)
        return;
    const struct mpi *mpi = mpi_of(grid);
    int32_t own[GRID_ALLREDUCE_WORDS];
    for (int32_t i = 0; i < count; i++)
        own[i] = words[i];
    const int64_t commutes = 1;
    int64_t op = 0;
    int64_t error = 0;
    ((void (*)(cpu_function, in, out, out))mpi->op_create)((cpu_function)words_max, &commutes, &op,
                                                           &error);
    ((void (*)(const void *, void *, in, in, in, in, out))mpi->allreduce)(
        own, words, &(int64_t){count}, &(int64_t){word_type(grid)}, &op, &(int64_t){grid->context},
        &error);
    ((void (*)(out, out))mpi->op_free)(&op, &error);
}

/* The new communicator has its ranks in the grid's order, whatever order ELPA's has. */
static void mpi_open_private(struct grid *grid)
{
    int64_t communicator = 0;
    ((void (*)(in, in, in, out, out))mpi_of(grid)->split)(&(int64_t){grid->context}, &(int64_t){0},
                                                          &(int64_t){grid_index(grid, grid->own)},
                                                          &communicator, &(int64_t){0});
    grid->private_context = (int32_t)communicator;
}

static void mpi_close_private(const struct grid *grid)
{
    ((void (*)(out, out))mpi_of(grid)->free)(&(int64_t){grid->private_context}, &(int64_t){0});
}

static void mpi_send(const struct grid *grid, struct position to, void *words, int32_t count)
{
    const int64_t tag = 0;
    ((void (*)(void *, in, in, in, in, in, out))mpi_of(grid)->send)(
        words, &(int64_t){count}, &(int64_t){word_type(grid)}, &(int64_t){grid_index(grid, to)},
        &tag, &(int64_t){grid->private_context}, &(int64_t){0});
}

static void mpi_receive(const struct grid *grid, struct position from, void *words, int32_t count)
{
    const int64_t tag = 0;
    int64_t status[STATUS_WORDS];
    ((void (*)(void *, in, in, in, in, in, out, out))mpi_of(grid)->receive)(
        words, &(int64_t){count}, &(int64_t){word_type(grid)}, &(int64_t){grid_index(grid, from)},
        &tag, &(int64_t){grid->private_context}, status, &(int64_t){0});
}

static int32_t rank_in(const struct mpi *mpi, int32_t communicator)
{
    int64_t rank = 0;
    ((void (*)(in, out, out))mpi->rank)(&(int64_t){communicator}, &rank, &(int64_t){0});
    return (int32_t)rank;
}

/* ELPA uses the program's process_row and process_col only as keys that order the ranks of its row
 * and column communicators. So a rank's position is its rank in those two. */
bool mpi_describe(struct grid *grid, const struct mpi *mpi, struct communicators communicators,
                  int32_t rows, int32_t cols)
{
    static const struct transport transport = {mpi_allreduce_max, mpi_open_private,
                                               mpi_close_private, mpi_send, mpi_receive};
    *grid = (struct grid){&transport, mpi, communicators.parent, rows, cols};
    if (grid_ranks(grid) > 1 && mpi->rank)
        grid->own =
            (struct position){rank_in(mpi, communicators.rows), rank_in(mpi, communicators.cols)};
    return grid_ranks(grid) == 1 || mpi->rank;
}
