/* Shared memory that unrelated processes find by an id, and that is freed with the last of them
 * even if they are all killed. It needs no file, descriptor or further process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Attaches this user's segment of that id and size, or makes it. Its first eight bytes are kept for
 * the id, and the rest starts as zeros. NULL if the system refuses. */
void *segment_attach(uint64_t id, size_t bytes);
