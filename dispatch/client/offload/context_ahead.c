/* A thread for each context, which ends when its attempt does. */
#include "client/offload/context_ahead.h"

#include <pthread.h>

#include "client/host/thread.h"

static void *entry_open_in_background(void *entry)
{
    pthread_setname_np(pthread_self(), "blasmux connect");
    entry_open(entry, NULL);
    return NULL;
}

enum reason context_open_ahead(int gpu)
{
    if (contexts_count(ENTRY_OPENING_AHEAD, gpu) || contexts_count(ENTRY_OPENING, gpu))
        return REASON_STARTING;
    struct context_entry *entry = entry_reserve(gpu, ENTRY_OPENING_AHEAD);
    if (!entry)
        return REASON_LIMIT;
    if (host_thread_start(entry_open_in_background, entry) == 0)
        return REASON_STARTING;
    entry_cancel(entry);
    return REASON_NO_SERVER;
}
