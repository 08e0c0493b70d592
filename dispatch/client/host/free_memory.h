/* How much memory this process may still take. A page that does not fit gives no error: the kernel
 * kills some process of the job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The least of what the machine and each enclosing cgroup have left, counting the file cache that
 * they would drop. `root` goes before /proc and /sys. */
int64_t free_memory_bytes(const char *root);

/* The part of `free_bytes` that falls to so many of the node's ranks, since the others may be
 * looking at the same memory now. It is no more than this process's address space has room for. */
int64_t free_memory_share(int64_t free_bytes, int64_t ranks);

/* Whether so much, which serves so many ranks, may be kept between calls: the program is unlikely
 * to miss it. It goes by a reading that may be 0.1 s old. */
bool free_memory_is_ample(int64_t kept_bytes, int64_t ranks);

/* Gives pages to a mapping, unless half of `free_bytes` goes meanwhile. Other processes that take
 * memory at the same time thus see each other. */
bool free_memory_take(const char *root, char *base, int64_t bytes, int64_t free_bytes);
