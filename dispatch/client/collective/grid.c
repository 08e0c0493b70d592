/* All-reduce and point-to-point messages over any transport, and the identity of a node. */
#include "client/collective/grid.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/sizes.h"
#include "settings/settings.h"

/* The first fence orders this rank's earlier accesses to the pool before its contribution. The
 * second orders its later accesses after the result, which needs every rank's contribution. */
void grid_allreduce_max(const struct grid *grid, void *words, size_t bytes)
{
    atomic_thread_fence(memory_order_seq_cst);
    grid->transport->allreduce_max(grid, words, (int32_t)(bytes / sizeof(int32_t)));
    atomic_thread_fence(memory_order_seq_cst);
}

void grid_open_private(struct grid *grid)
{
    grid->transport->open_private(grid);
}

void grid_close_private(const struct grid *grid)
{
    grid->transport->close_private(grid);
}

void grid_send(const struct grid *grid, struct position to, void *data, int64_t bytes)
{
    int32_t request = 0;
    grid->transport->receive(grid, to, &request, 1);
    grid->transport->send(grid, to, data, (int32_t)(bytes / (int64_t)sizeof(int32_t)));
}

void grid_receive(const struct grid *grid, struct position from, void *data, int64_t bytes)
{
    int32_t request = 0;
    grid->transport->send(grid, from, &request, 1);
    grid->transport->receive(grid, from, data, (int32_t)(bytes / (int64_t)sizeof(int32_t)));
}

/* Hashes the boot id with the pid and network namespaces, because a pool is found by its leader's
 * pid, and a server by an abstract socket. */
static int32_t node_identify(void)
{
    static const char *const namespaces[] = {"/proc/self/ns/pid", "/proc/self/ns/net"};
    char boot[64] = "";
    if (file_read("/proc/sys/kernel/random/boot_id", boot, sizeof boot) || !*boot)
        gethostname(boot, sizeof boot);
    uint64_t hash = hash_bytes(HASH_START, boot, sizeof boot);
    for (int i = 0; i < LENGTH(namespaces); i++) {
        struct stat file;
        if (stat(namespaces[i], &file) == 0)
            hash = hash_bytes(hash, &file.st_ino, sizeof file.st_ino);
    }
    return hash_fold(hash_text(hash, settings_get()->sim.machine));
}

int32_t grid_node_id(void)
{
    static _Atomic int32_t node;
    if (!node)
        node = node_identify();
    return node;
}
