/* Reads /proc/meminfo, and the memory controller of either version of cgroups. */
#include "client/host/free_memory.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "client/host/cgroup.h"
#include "client/host/kernel_file.h"
#include "client/host/memory.h"
#include "settings/settings.h"

/* Memory that is kept between calls may be at most the free share divided by this. */
enum { KEPT_DIVISOR = 16 };
/* How long free_memory_is_ample caches a reading, which opens several files and would slow a short
 * call. */
#define READING_LIFE_NS (100 * MILLISECOND)

enum { OVERCOMMIT_NEVER = 2 };

/* For cgroups versions 2 and 1. `cache` is a key in memory.stat. */
static const struct cgroup_files {
    const char *limit, *usage, *cache;
} files_by_version[] = {
    {"memory.max", "memory.current", "inactive_file "},
    {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "},
};

static int64_t group_free_bytes(const char *directory)
{
    for (const struct cgroup_files *files = files_by_version;
         files < files_by_version + LENGTH(files_by_version); files++) {
        int64_t limit = kernel_file_number(directory, files->limit, "");
        if (limit < 0)
            continue;
        int64_t used = kernel_file_number(directory, files->usage, "") -
                       max64(kernel_file_number(directory, "memory.stat", files->cache), 0);
        return limit - max64(used, 0);
    }
    return INT64_MAX;
}

int64_t free_memory_bytes(const char *root)
{
    int64_t available = kernel_file_number(root, "proc/meminfo", "MemAvailable:") * KIB;
    /* Under strict overcommit, malloc fails once too much is mapped, whether or not it is
     * touched. */
    if (kernel_file_number(root, "proc/sys/vm/overcommit_memory", "") == OVERCOMMIT_NEVER)
        available = min64(available, (kernel_file_number(root, "proc/meminfo", "CommitLimit:") -
                                      kernel_file_number(root, "proc/meminfo", "Committed_AS:")) *
                                         KIB);
    return max64(min64(available, cgroup_least(root, "memory", group_free_bytes)), 0);
}

int64_t free_memory_share(int64_t free_bytes, int64_t ranks)
{
    int64_t shares = divide_up(max64(settings_get()->job.local_ranks, 1), ranks);
    return min64(free_bytes / shares, host_address_space_left_bytes());
}

bool free_memory_is_ample(int64_t kept_bytes, int64_t ranks)
{
    static _Atomic int64_t free_bytes;
    static _Atomic int64_t expiry_ns;
    if (clock_now_ns() > expiry_ns) {
        free_bytes = free_memory_bytes("");
        expiry_ns = clock_now_ns() + READING_LIFE_NS;
    }
    return kept_bytes <= free_memory_share(free_bytes, ranks) / KEPT_DIVISOR;
}

/* step_bytes is such that a process on every core can take one step unnoticed, and half of the
 * memory is still left. So the last step needs no check, and is left to the copy threads, which
 * touch it faster. */
bool free_memory_take(const char *root, char *base, int64_t bytes, int64_t free_bytes)
{
    int64_t step_bytes = max64(free_bytes / 2 / sysconf(_SC_NPROCESSORS_ONLN), HUGE_PAGE_BYTES);
    int64_t page_bytes = getpagesize();
    for (int64_t end = step_bytes; end < bytes; end += step_bytes) {
        for (int64_t at = end - step_bytes; at < end; at += page_bytes)
            ((volatile char *)base)[at] = 0;
        if (free_memory_bytes(root) < free_bytes / 2)
            return false;
    }
    return true;
}
