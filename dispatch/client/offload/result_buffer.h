/* A LAPACK routine overwrites its input, so its result is collected in a buffer, and committed
 * whole or not at all. */
#pragma once

#include "client/copy/pool.h"

struct result_buffer {
    char *base;
    int64_t bytes;
};

/* Points the outputs of `results`, a copy of the call, into the buffer. Returns false if there is
 * no memory. */
bool result_buffer_prepare(struct result_buffer *buffer, struct call *results);

/* Copies home as much of each output as the count in `results` says. */
void result_buffer_commit(struct copy_pool *copy_pool, const struct call *call,
                          const struct call *results);

/* The buffer is kept for the next call, but the kernel may take its pages back in between. */
void result_buffer_rest(struct result_buffer *buffer);
void result_buffer_free(struct result_buffer *buffer);
