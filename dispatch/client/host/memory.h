/* Looks at the program's address space. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the address space is so limited that we must take as little as we can. */
bool host_address_space_is_tight(void);

/* Whether `ulimit -v` or `-d` sets any limit, so that the program may miss what we keep between
 * calls. */
bool host_address_space_is_limited(void);

/* How much more may be mapped under `ulimit -v` and `-d`, or INT64_MAX. */
int64_t host_address_space_left_bytes(void);

/* Calls `visit` for each mapping of a file in this process, until `visit` returns true. Returns
 * whether that happened. It takes none of the dynamic linker's locks and allocates nothing. */
bool host_find_mapping(bool (*visit)(uintptr_t start, uintptr_t end, const char *path));
