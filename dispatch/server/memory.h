/* Device memory, within a limit. Blocks are kept for the next call, because the driver is slow to
 * map and unmap them. The server's lock guards all of it. */
#pragma once

#include <stdint.h>

enum { MAX_GRANTS = 512 };

struct device_block {
    char *base;
    int64_t bytes;
};

void memory_start(int64_t limit_bytes);

/* What all loans together may take now: the limit, or less beside other programs. */
int64_t memory_capacity_bytes(void);

/* -EAGAIN while other loans leave too little room; -ENOMEM if the device has too little
 * even with no loan out. `callers` is how many share the limit now. */
int memory_grant(int64_t bytes, int64_t callers, struct device_block *grant);

/* Does nothing with an empty loan, and leaves the loan empty. */
void memory_release(struct device_block *grant);

/* Gives what is not on loan back to the driver. */
void memory_trim(void);

int64_t memory_held_bytes(void);
