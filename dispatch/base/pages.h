/* Shared memory on huge pages, which are several times quicker to pin. */
#pragma once

#include <stdint.h>

/* mmap with MAP_SHARED and these further flags, at an address that is aligned to a huge page.
 * Returns MAP_FAILED on failure. */
void *pages_map(int fd, int64_t bytes, int protection, int flags);

/* Asks for huge pages behind a mapping of a file that is still empty. The kernel may decline. */
void pages_make_huge(int fd, void *memory, int64_t bytes);
