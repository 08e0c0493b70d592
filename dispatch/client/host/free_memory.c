/* Reads /proc/meminfo, and the memory controller of either version of cgroups. */
#include "client/host/free_memory.h"

#include "base/sizes.h"
#include "client/host/cgroup.h"

static const struct version {
    const char *limit, *usage, *cache;
} versions[] = {
    {"memory.max", "memory.current", "inactive_file "},
    {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "},
};

static int64_t group_free_bytes(const char *directory)
{
    for (const struct version *version = versions; version < versions + LENGTH(versions);
         version++) {
        int64_t limit = cgroup_number(directory, version->limit, "");
        if (limit < 0)
            continue;
        int64_t used = cgroup_number(directory, version->usage, "") -
                       max64(cgroup_number(directory, "memory.stat", version->cache), 0);
        return limit - max64(used, 0);
    }
    return INT64_MAX;
}

int64_t free_memory_bytes(const char *root)
{
    int64_t available = cgroup_number(root, "proc/meminfo", "MemAvailable:") * KIB;
    return max64(min64(available, cgroup_least(root, "memory", group_free_bytes)), 0);
}
