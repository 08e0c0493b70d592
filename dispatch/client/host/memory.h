/* Looks at the program's address space. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the address space is so limited that we must take as little as we can. */
bool host_address_space_is_tight(void);

/* Whether it has any limit, so that what we keep between calls may be missed by the program. */
bool host_address_space_is_limited(void);

/* How much more may be mapped under `ulimit -v` and `-d`, or INT64_MAX. */
int64_t host_address_space_left_bytes(void);

/* Calls `visit` for each file mapped into this process, until it returns true. Returns whether it
 * did. It takes none of the dynamic linker's locks and allocates nothing. */
bool host_find_mapping(bool (*visit)(uintptr_t start, uintptr_t end, const char *path));
