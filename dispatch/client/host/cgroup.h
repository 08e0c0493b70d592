/* Reads the limits of this process's control groups, in either version. */
#pragma once

#include <stdint.h>

/* Returns the least value of `measure` over the directories of the process's group and its
 * ancestors, or INT64_MAX if there is none. `controller` is the name in cgroups version 1. `root`
 * is a prefix for /proc and /sys: "", except in tests. */
int64_t cgroup_least(const char *root, const char *controller,
                     int64_t (*measure)(const char *directory));

/* Returns the tightest CPU quota in cores, rounded up, or INT64_MAX. */
int64_t cgroup_cores(const char *root);
