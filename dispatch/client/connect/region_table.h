/* The process's table of regions, for the region*.c files alone. A region's index is its number in
 * messages and steps. Index REGION_STAGING is never filled. */
#pragma once

#include <pthread.h>

#include "client/host/kept_fd.h"
#include "protocol/wire.h"

struct client_region {
    char *base; /* NULL in a free slot */
    size_t bytes;
    struct kept_fd file; /* the memfd; none after a fork has made the block private */
    bool scratch;        /* see region_register_scratch */
    bool is_private;     /* remapped copy-on-write, so the memfd does not show what is written */
    char *fork_copy;     /* during fork: the child's copy of the block, or MAP_FAILED */
};

extern struct client_region regions[MAX_REGIONS];

/* Guards `regions`. */
extern pthread_mutex_t regions_lock;

/* Returns the new region's index, or REGION_STAGING if the table is full. */
int region_table_add(struct client_region region);

/* Returns the index of the region that holds all these bytes, and copies its slot to *found.
 * Returns REGION_STAGING if there is no such region. */
int region_table_find(const void *start, size_t bytes, struct client_region *found);

/* Closes the region's memfd and frees its slot, but does not unmap it. The caller holds
 * regions_lock. */
void region_table_remove(struct client_region *region);
