/* Calls BLACS by its Fortran names, which need no MPI header and suit every MPI. */
#include "client/collective/grid.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sizes.h"
#include "settings/settings.h"

typedef const int32_t *in;

static const int32_t one = 1;

bool grid_describe(struct grid *grid, const struct blacs *blacs, int32_t context)
{
    *grid = (struct grid){blacs, context};
    if (blacs->describe && context >= 0)
        ((void (*)(in, int32_t *, int32_t *, int32_t *, int32_t *))blacs->describe)(
            &context, &grid->rows, &grid->cols, &grid->own.row, &grid->own.col);
    return grid->own.row >= 0 && grid->own.row < grid->rows && grid->own.col >= 0 &&
           grid->own.col < grid->cols;
}

void grid_meet(const struct grid *grid, void *words, size_t bytes)
{
    typedef void maximum(in, const char *, const char *, in, in, void *, in, int32_t *, int32_t *,
                         in, in, in, size_t, size_t);
    const int32_t count = (int32_t)(bytes / sizeof(int32_t));
    const int32_t none = -1; /* no positions are wanted, and no rank alone gets the result */
    int32_t unused = 0;
    atomic_thread_fence(memory_order_seq_cst);
    ((maximum *)grid->blacs->maximum)(&grid->context, "A", " ", &count, &one, words, &count,
                                      &unused, &unused, &none, &none, &none, 1, 1);
    atomic_thread_fence(memory_order_seq_cst);
}

/* A new grid over the old one's own communicator, which has its ranks in row-major order. So no
 * rank outside the grid has to take part. */
void grid_open_private(struct grid *grid)
{
    const int32_t communicator_of_context = 10;
    ((void (*)(in, in, int32_t *))grid->blacs->ask)(&grid->context, &communicator_of_context,
                                                    &grid->private_context);
    ((void (*)(int32_t *, const char *, in, in, size_t))grid->blacs->open)(
        &grid->private_context, "R", &grid->rows, &grid->cols, 1);
}

void grid_close_private(const struct grid *grid)
{
    ((void (*)(in))grid->blacs->close)(&grid->private_context);
}

static void words_pass(const struct grid *grid, cpu_function pass, struct position other,
                       void *data, int64_t bytes)
{
    const int32_t count = (int32_t)(bytes / (int64_t)sizeof(int32_t));
    ((void (*)(in, in, in, void *, in, in, in))pass)(&grid->private_context, &count, &one, data,
                                                     &count, &other.row, &other.col);
}

void grid_send(const struct grid *grid, struct position to, void *data, int64_t bytes)
{
    int32_t request = 0;
    words_pass(grid, grid->blacs->receive, to, &request, sizeof request);
    words_pass(grid, grid->blacs->send, to, data, bytes);
}

void grid_receive(const struct grid *grid, struct position from, void *data, int64_t bytes)
{
    int32_t request = 0;
    words_pass(grid, grid->blacs->send, from, &request, sizeof request);
    words_pass(grid, grid->blacs->receive, from, data, bytes);
}

int32_t grid_hash(int32_t hash, const void *data, size_t bytes)
{
    uint32_t state = (uint32_t)hash; /* FNV-1a */
    for (size_t i = 0; i < bytes; i++)
        state = (state ^ ((const unsigned char *)data)[i]) * UINT32_C(16777619);
    return (int32_t)(state & INT32_MAX);
}

/* A pool is found by its leader's pid, and a server by an abstract socket. */
static int32_t node_identify(void)
{
    static const char *const namespaces[] = {"/proc/self/ns/pid", "/proc/self/ns/net"};
    char boot[64] = "";
    if (file_read("/proc/sys/kernel/random/boot_id", boot, sizeof boot) || !*boot)
        gethostname(boot, sizeof boot);
    int32_t hash = grid_hash(1, boot, sizeof boot);
    for (int i = 0; i < LENGTH(namespaces); i++) {
        struct stat file;
        if (stat(namespaces[i], &file) == 0)
            hash = grid_hash(hash, &file.st_ino, sizeof file.st_ino);
    }
    const char *simulated = settings_get()->sim.machine;
    return grid_hash(hash, simulated, strlen(simulated));
}

int32_t grid_node(void)
{
    static _Atomic int32_t node;
    if (!node)
        node = node_identify();
    return node;
}
