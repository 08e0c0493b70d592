/* All that a thread needs to offload a call: a connection, and the threads and buffers that go with
 * it. A thread holds one for the length of a call. contexts.h has those of the process. */
#pragma once

#include "client/connect/connection.h"
#include "client/connect/gpus.h"
#include "client/copy/pool.h"
#include "client/offload/result_buffer.h"
#include "client/offload/state.h"

struct client_context {
    struct connection connection;
    uint32_t generation;   /* of its GPU's server */
    int entry;             /* among the process's */
    int64_t rest_until_ns; /* it takes no share of a split call until then */
    struct result_buffer result_buffer;
    struct copy_pool copy_pool;
    struct pipeline pipeline;
};

static inline const struct gpu *context_gpu(const struct client_context *context)
{
    return &gpus_known()->gpus[context->connection.gpu];
}
