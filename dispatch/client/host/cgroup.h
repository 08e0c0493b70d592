/* Reads the limits of this process's control groups, in either version. */
#pragma once

#include <stdint.h>

/* The least that `measure` gives for the directory of the process's group, or of one that encloses
 * it; INT64_MAX if there is none. `controller` is version 1's, and `root` goes before /proc and
 * /sys. */
int64_t cgroup_least(const char *root, const char *controller,
                     int64_t (*measure)(const char *directory));

/* How many cores' time the groups allow, rounded up, or INT64_MAX. */
int64_t cgroup_cores(const char *root);
