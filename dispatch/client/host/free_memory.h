/* How much memory this process may still take. A page of shared memory that does not fit gives no
 * error: the kernel kills some process of the job. */
#pragma once

#include <stdint.h>

/* The least of what the machine and each enclosing cgroup have left, counting the file cache that
 * they would drop. `root` goes before /proc and /sys. */
int64_t free_memory_bytes(const char *root);
