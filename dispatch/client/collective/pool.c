/* A pool is a sealed memfd, which other ranks open as /proc/PID/fd/FD. Its memory is released only
 * by dropping the whole pool, since the server has its pages pinned. */
#include "client/collective/pool.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/pages.h"
#include "client/host/free_memory.h"
#include "client/host/memory.h"
#include "client/offload/contexts.h"
#include "protocol/message.h"

/* How long pool_wait sleeps in POOL_GATHERING: the time that the leader may need to return from an
 * all-reduce that this rank has returned from. */
#define GATHERING_TIMEOUT_NS (50 * MILLISECOND)

/* MADV_POPULATE_WRITE and MADV_COLLAPSE, which older headers lack. */
enum { ADVICE_POPULATE = 23, ADVICE_COLLAPSE = 25 };
enum { MAX_ATTACHED = 8 };

struct pool_mapping {
    struct pool_header *header;
    struct pool_name name;
};

/* The pool that this process leads, with its memfd and its region's number. */
static struct pool_mapping own;
static struct kept_fd own_file;
static int own_region;
/* other leaders' pools; an LRU list, newest first */
static struct pool_mapping attached[MAX_ATTACHED];

static int64_t name_bytes(const struct pool_name *name)
{
    return name->huge_pages * HUGE_PAGE_BYTES;
}

int64_t pool_growth_bytes(int64_t bytes)
{
    return bytes <= name_bytes(&own.name) && kept_fd_is_ours(&own_file) ? 0 : bytes;
}

int64_t pool_limit_bytes(int32_t ranks)
{
    const struct settings *settings = settings_get();
    int64_t bytes = free_memory_bytes("") + name_bytes(&own.name);
    bytes = settings->pool_memory_bytes == AUTO ? free_memory_share(bytes, ranks) / 2
                                                : min64(bytes, settings->pool_memory_bytes);
    struct rlimit file;
    getrlimit(RLIMIT_FSIZE, &file);
    bytes = file.rlim_cur < (rlim_t)bytes ? (int64_t)file.rlim_cur : bytes;
    return bytes / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
}

static void pool_drop(void)
{
    if (!own.header)
        return;
    own.header->retired = true;
    contexts_forget_region(own_region);
    region_destroy(own_region);
    own = (struct pool_mapping){0};
}

static void pool_create(int64_t bytes)
{
    int fd = descriptor_raise(memfd_create("blasmux_pool", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (fd < 0)
        return;
    bool sized = ftruncate(fd, bytes) == 0 &&
                 fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    void *base = sized ? pages_map(fd, bytes, PROT_READ | PROT_WRITE, 0) : MAP_FAILED;
    own_region =
        base == MAP_FAILED ? REGION_STAGING : region_register_scratch(base, (size_t)bytes, fd);
    if (own_region == REGION_STAGING) {
        if (base != MAP_FAILED)
            munmap(base, (size_t)bytes);
        close(fd);
        return;
    }
    own_file = kept_fd_make(fd);
    own = (struct pool_mapping){
        base,
        {getpid(), fd, (int32_t)(own_file.inode & INT32_MAX), (int32_t)(bytes / HUGE_PAGE_BYTES)}};
}

struct pool_header *pool_provide(int64_t bytes, int64_t limit_bytes, struct pool_name *name)
{
    if (pool_growth_bytes(bytes)) {
        /* Grow geometrically, so that a series of slightly larger calls does not pay for new pages
         * each time. */
        int64_t grown_bytes = min64(name_bytes(&own.name) * 3 / 2, limit_bytes);
        pool_drop();
        pool_create(round_up(max64(bytes, grown_bytes), HUGE_PAGE_BYTES));
    }
    *name = own.name;
    return own.header;
}

static void mapping_close(struct pool_mapping *mapping)
{
    if (mapping->header)
        munmap(mapping->header, (size_t)name_bytes(&mapping->name));
    *mapping = (struct pool_mapping){0};
}

static void pool_detach_retired(void)
{
    for (int i = 0; i < MAX_ATTACHED; i++)
        if (attached[i].header && attached[i].header->retired)
            mapping_close(&attached[i]);
}

bool pool_may_be_kept(const struct pool_name *name, int32_t ranks)
{
    /* The leader checks the node's free memory. Another rank checks only if its own address space
     * is limited. */
    return (name->pid != getpid() && !host_address_space_is_limited()) ||
           free_memory_is_ample(name_bytes(name), ranks);
}

void pool_release(const struct pool_header *pool)
{
    if (pool == own.header)
        pool_drop();
    for (int i = 0; i < MAX_ATTACHED; i++)
        if (attached[i].header == pool)
            mapping_close(&attached[i]);
}

static struct pool_header *pool_map(const struct pool_name *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", name->pid, name->fd);
    /* stat comes before open, since the descriptor may be some other file, and opening that could
     * have a side effect. */
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        (int32_t)(file.st_ino & INT32_MAX) != name->inode || file.st_size != name_bytes(name))
        return NULL;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *base = pages_map(fd, file.st_size, PROT_READ | PROT_WRITE, 0);
    close(fd);
    if (base == MAP_FAILED)
        return NULL;
    madvise(base, (size_t)file.st_size, MADV_DONTFORK);
    return base;
}

struct pool_header *pool_attach(const struct pool_name *name)
{
    pool_detach_retired();
    int at = 0;
    while (at < MAX_ATTACHED - 1 && memcmp(&attached[at].name, name, sizeof *name) != 0)
        at++;
    struct pool_mapping found = attached[at];
    if (!found.header || memcmp(&found.name, name, sizeof *name) != 0) {
        mapping_close(&found);
        found = (struct pool_mapping){pool_map(name), *name};
    }
    memmove(attached + 1, attached, (size_t)at * sizeof *attached);
    attached[0] = found;
    return found.header;
}

/* The kernel may refuse either madvise. The pages are then faulted in one by one, as they are
 * touched. */
void pool_populate(struct pool_header *pool, const struct pool_name *name, int32_t part,
                   int32_t parts)
{
    int64_t first = (int64_t)name->huge_pages * part / parts;
    int64_t count = (int64_t)name->huge_pages * (part + 1) / parts - first;
    char *start = (char *)pool + first * HUGE_PAGE_BYTES;
    /* MADV_COLLAPSE skips a huge page's range that has no page at all, so touch each range. */
    for (int64_t i = 0; i < count; i++)
        ((volatile char *)start)[(i + 1) * HUGE_PAGE_BYTES - 1] = 0;
    madvise(start, (size_t)(count * HUGE_PAGE_BYTES), ADVICE_COLLAPSE);
    madvise(start, (size_t)(count * HUGE_PAGE_BYTES), ADVICE_POPULATE);
}

void pool_set_stage(struct pool_header *pool, enum pool_stage stage)
{
    pool->stage = stage;
    if (stage == POOL_DONE)
        futex_wake(&pool->stage, INT_MAX);
}

/* A sleeping rank makes no MPI progress, and the leader may still need this rank's last message of
 * the all-reduce after the gather. So the sleep has a timeout until POOL_WORKING shows that the
 * leader has returned from that all-reduce. */
void pool_wait(struct pool_header *pool)
{
    int64_t end_ns = clock_now_ns() + GATHERING_TIMEOUT_NS;
    for (int64_t left_ns = GATHERING_TIMEOUT_NS; pool->stage == POOL_GATHERING && left_ns > 0;
         left_ns = end_ns - clock_now_ns())
        futex_wait(&pool->stage, POOL_GATHERING, left_ns);
    while (pool->stage == POOL_WORKING)
        futex_wait(&pool->stage, POOL_WORKING, FOREVER);
}
