/* A LAPACK output that overwrites an input is collected in a buffer, and committed once all of the
 * result has arrived. Until then the call can start again. Other outputs go straight to the
 * caller's arrays. */
#pragma once

#include "client/copy/workers.h"

struct result_buffer {
    char *base;
    int64_t bytes;
};

/* Points those outputs of `results`, a copy of the call, into the buffer. Returns false if the
 * task has no room for it. */
bool result_buffer_prepare(struct result_buffer *buffer, const struct call *call,
                           struct call *results);

/* Copies the buffered outputs to the caller's arrays. */
void result_buffer_commit(struct copy_workers *workers, const struct call *call,
                          const struct call *results);

/* Keeps the buffer for the next call if there is ample room, and else frees it. */
void result_buffer_trim(struct result_buffer *buffer);
void result_buffer_free(struct result_buffer *buffer);
