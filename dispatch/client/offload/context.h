/* A context is all that a thread needs to offload a call: a connection to a server, with its copy
 * workers and buffers. A thread holds a context for the length of a call. contexts.h keeps the
 * process's table of them. */
#pragma once

#include "base/sizes.h"
#include "client/connect/connection.h"
#include "client/connect/gpus.h"
#include "client/copy/workers.h"
#include "client/offload/result_buffer.h"
#include "client/offload/state.h"

struct client_context {
    struct connection connection;
    uint32_t generation;      /* of its GPU's server; see `generations` in contexts.c */
    int entry;                /* its index in the process's table */
    int64_t backoff_until_ns; /* no share of a split call before this time */
    struct result_buffer result_buffer;
    struct copy_workers workers;
    struct pipeline pipeline;
};

static inline const struct gpu *context_gpu(const struct client_context *context)
{
    return &gpus_known()->gpus[context->connection.gpu];
}

/* Sizes the copy workers for work that can occupy `useful` threads. The cores are divided evenly
 * between this thread and `other_callers` more threads or lanes of the process. */
static inline void context_prepare_threads(struct client_context *context, int64_t useful,
                                           int other_callers)
{
    struct cores cores = {.own = 1};
    if (useful > 1)
        cores = cores_choose(context->connection.status_page, &gpus_known()->machine,
                             copy_workers_awake(&context->workers), useful);
    cores.own = 1 + (int)divide_up(cores.own - 1, other_callers + 1);
    cores.borrowed = (int)divide_up(cores.borrowed, other_callers + 1);
    copy_workers_resize(&context->workers, &cores);
}
