/* The transport for ScaLAPACK. It calls BLACS by the Fortran names, which need no MPI header and
 * suit every MPI. */
#include "client/scalapack/blacs.h"

typedef const int32_t *in;

static const int32_t one = 1;

static const struct blacs *blacs_of(const struct grid *grid)
{
    return grid->functions;
}

static void blacs_allreduce_max(const struct grid *grid, int32_t *words, int32_t count)
{
    typedef void igamx2d(in, const char *, const char *, in, in, void *, in, int32_t *, int32_t *,
                         in, in, in, size_t, size_t);
    /* RCFLAG, RDEST and CDEST: the maxima's locations are not wanted, and all ranks get the
     * result. */
    const int32_t none = -1;
    int32_t unused = 0;
    ((igamx2d *)blacs_of(grid)->igamx2d)(&grid->context, "A", " ", &count, &one, words, &count,
                                         &unused, &unused, &none, &none, &none, 1, 1);
}

/* Makes a new grid on the old grid's own communicator, which has its ranks in row-major order. So
 * no rank outside the grid has to take part. */
static void blacs_open_private(struct grid *grid)
{
    const int32_t communicator_of_context = 10;
    ((void (*)(in, in, int32_t *))blacs_of(grid)->get)(&grid->context, &communicator_of_context,
                                                       &grid->private_context);
    ((void (*)(int32_t *, const char *, in, in, size_t))blacs_of(grid)->gridinit)(
        &grid->private_context, "R", &grid->rows, &grid->cols, 1);
}

static void blacs_close_private(const struct grid *grid)
{
    ((void (*)(in))blacs_of(grid)->gridexit)(&grid->private_context);
}

static void words_transfer(const struct grid *grid, cpu_function send_or_receive,
                           struct position other, void *words, int32_t count)
{
    ((void (*)(in, in, in, void *, in, in, in))send_or_receive)(
        &grid->private_context, &count, &one, words, &count, &other.row, &other.col);
}

static void blacs_send(const struct grid *grid, struct position to, void *words, int32_t count)
{
    words_transfer(grid, blacs_of(grid)->igesd2d, to, words, count);
}

static void blacs_receive(const struct grid *grid, struct position from, void *words, int32_t count)
{
    words_transfer(grid, blacs_of(grid)->igerv2d, from, words, count);
}

bool blacs_describe(struct grid *grid, const struct blacs *blacs, int32_t context)
{
    static const struct transport transport = {blacs_allreduce_max, blacs_open_private,
                                               blacs_close_private, blacs_send, blacs_receive};
    *grid = (struct grid){&transport, blacs, context};
    if (blacs->gridinfo && context >= 0)
        ((void (*)(in, int32_t *, int32_t *, int32_t *, int32_t *))blacs->gridinfo)(
            &context, &grid->rows, &grid->cols, &grid->own.row, &grid->own.col);
    return grid_is_valid(grid);
}
