/* A LAPACK output that overwrites an input is collected in a buffer, and committed once all of the
 * result has arrived. Until then the call can start again. Other outputs go straight home. */
#pragma once

#include "client/copy/pool.h"

struct result_buffer {
    char *base;
    int64_t bytes;
};

/* Points those outputs of `results`, a copy of the call, into the buffer. Returns false if there is
 * no memory. */
bool result_buffer_prepare(struct result_buffer *buffer, const struct call *call,
                           struct call *results);

/* Copies them home. */
void result_buffer_commit(struct copy_pool *copy_pool, const struct call *call,
                          const struct call *results);

/* The buffer is kept for the next call, but the kernel may take its pages back in between. */
void result_buffer_rest(struct result_buffer *buffer);
void result_buffer_free(struct result_buffer *buffer);
