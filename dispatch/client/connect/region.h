/* Regions: blocks of the program's memory that a server maps too, so that matrices in them need no
 * copy through staging. They are the large blocks of blasmux_malloc, and the pools of pooled
 * calls. */
#pragma once

#include "client/connect/connection.h"

struct region_use {
    int index;        /* REGION_STAGING if the bytes lie in no region that the server has */
    const char *base; /* the region's first byte, or NULL */
};

/* Fills in *use for these bytes. If they lie in a region that the connection's server has not been
 * offered yet, sends it that region first. Returns a fault only if the connection is of no further
 * use. */
enum reason region_use(struct connection *connection, const char *start, int64_t bytes,
                       struct region_use *use);

/* Allocates a block for blasmux_malloc. Returns NULL if the block should come from malloc instead:
 * it is too small or too large, or descriptors or slots are short. */
void *region_create(size_t bytes);

/* Makes a scratch region of a mapped memfd that is sealed against shrinking, and takes over the
 * mapping and `fd`. The server may write results to a scratch region, and a child of fork does not
 * get it. Returns the index, or REGION_STAGING, having taken over nothing, if there are too many
 * regions. */
int region_register_scratch(void *base, size_t bytes, int fd);

/* Returns the index of the region that holds this address, or REGION_STAGING. */
int region_find(const void *memory);
void region_destroy(int index);
