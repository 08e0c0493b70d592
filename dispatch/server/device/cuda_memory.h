/* Device memory through the driver's virtual memory calls. cudaFree waits for every stream, and
 * stream-ordered allocation reserves address space for more than the whole card, which `ulimit -v`
 * may not allow. */
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

/* `driver` is dlopen's handle of libcuda. Returns false if it lacks the virtual memory calls. */
bool mapped_memory_open(void *driver, int ordinal);

/* The GPU's context must be current. */
CUresult mapped_memory_allocate(int64_t bytes, char **memory);
void mapped_memory_release(char *memory, int64_t bytes);
