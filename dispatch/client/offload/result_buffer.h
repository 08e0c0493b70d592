/* A LAPACK output that overwrites an input is collected in a buffer, and committed once all of the
 * result has arrived. Until then the call can start again. Other outputs go straight to the
 * caller's arrays. */
#pragma once

#include "client/copy/workers.h"

struct result_buffer {
    char *base;
    int64_t bytes;
};

/* `results` is a copy of `call`. Points each of its outputs that overwrites an input into the
 * buffer. Returns false if the host has too little free memory for them. */
bool result_buffer_prepare(struct result_buffer *buffer, const struct call *call,
                           struct call *results);

/* Copies the buffered outputs to the caller's arrays. */
void result_buffer_commit(struct copy_workers *workers, const struct call *call,
                          const struct call *results);

/* Keeps the buffer for the next call if free memory is ample and the address space has no limit,
 * and otherwise frees it. */
void result_buffer_trim(struct result_buffer *buffer);
void result_buffer_free(struct result_buffer *buffer);
