/* How much host memory this process may still take. That must be known beforehand: touching a page
 * too many gives no error, and the OOM killer ends some process of the job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns the least that the machine or any enclosing cgroup has left, counting the file cache that
 * they would drop. `root` is a prefix for /proc and /sys: "", except in tests. */
int64_t free_memory_bytes(const char *root);

/* Returns the share of `free_bytes` for `ranks` of the node's ranks, since the other ranks may be
 * about to take theirs. It is at most what this process's address space has room for. */
int64_t free_memory_share(int64_t free_bytes, int64_t ranks);

/* Whether `kept_bytes`, which serve `ranks` ranks, may be kept between calls because the program is
 * unlikely to miss them. It uses a reading that may be 0.1 s old. */
bool free_memory_is_ample(int64_t kept_bytes, int64_t ranks);

/* Faults in a mapping's pages in steps, and reads the free memory after each, so that processes
 * which take memory at the same time notice each other. Returns false as soon as less than half of
 * `free_bytes`, the earlier reading, is left. */
bool free_memory_take(const char *root, char *base, int64_t bytes, int64_t free_bytes);
