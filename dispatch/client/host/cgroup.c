/* Walks from the groups in /proc/self/cgroup up to their mounts. */
#include "client/host/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/sizes.h"
#include "client/host/kernel_file.h"

static bool list_has(char *list, const char *name)
{
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, name) == 0)
            return true;
    return false;
}

int64_t cgroup_least(const char *root, const char *controller,
                     int64_t (*measure)(const char *directory))
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/proc/self/cgroup", root);
    char groups[KERNEL_FILE_BYTES];
    file_read(directory, groups, sizeof groups);
    int64_t least = INT64_MAX;
    /* A line is "ID:CONTROLLERS:PATH", and version 2 names no controllers. */
    for (char *rest = groups, *path; (path = strsep(&rest, "\n"));) {
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path || (*controllers && !list_has(controllers, controller)))
            continue;
        int mount = snprintf(directory, sizeof directory, "%s/sys/fs/cgroup/%s", root,
                             *controllers ? controller : "");
        snprintf(directory + mount, sizeof directory - (size_t)mount, "%s/", path);
        /* In a container the path may name groups above the mount's root, so its directory does not
         * exist. Walking up still ends at the mount, which is the container's group. */
        for (char *slash; (slash = strrchr(directory + mount, '/'));) {
            *slash = '\0';
            least = min64(least, measure(directory));
        }
    }
    return least;
}

static int64_t quota_cores(const char *directory)
{
    int64_t quota_us = kernel_file_number(directory, "cpu.max", "");
    int64_t period_us = kernel_file_number(directory, "cpu.max", " ");
    if (period_us < 0) {
        quota_us = kernel_file_number(directory, "cpu.cfs_quota_us", "");
        period_us = kernel_file_number(directory, "cpu.cfs_period_us", "");
    }
    return quota_us > 0 && period_us > 0 ? divide_up(quota_us, period_us) : INT64_MAX;
}

int64_t cgroup_cores(const char *root)
{
    return cgroup_least(root, "cpu", quota_cores);
}
