/* A caching allocator of device memory, within a limit. Released blocks are kept for later calls,
 * because the driver is slow to map and unmap them. The server's lock guards all of it. */
#pragma once

#include <stdint.h>

enum { MAX_GRANTS = 512 };

struct device_block {
    char *base;
    int64_t bytes;
};

void memory_start(int64_t limit_bytes);

/* The most that all grants together may take now: the limit, or less if other programs hold part of
 * the device. */
int64_t memory_capacity_bytes(void);

/* Fills `grant` with a block of at least `bytes`. `callers` is how many channels share the limit
 * now. Returns 0, -EAGAIN while other grants leave too little, or -ENOMEM if there is too little
 * even without them. */
int memory_grant(int64_t bytes, int64_t callers, struct device_block *grant);

/* Puts the grant's block into the cache, and empties `grant`. Does nothing with an empty grant. */
void memory_release(struct device_block *grant);

/* Gives every cached block back to the driver. */
void memory_trim(void);

/* Granted and cached bytes together. */
int64_t memory_held_bytes(void);
