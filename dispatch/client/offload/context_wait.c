/* Threads that find no free context join the wait queue. The thread at its front reserves an entry
 * to open, or waits for a context to become free. */
#include "client/offload/context_wait.h"

#include "client/offload/wait_queue.h"

struct client_context *context_try_acquire(void)
{
    return wait_queue_is_empty() ? contexts_take(AUTO) : NULL;
}

/* Whether some context is taken or being opened, so that waiting for it makes sense. */
static bool contexts_are_in_use(int gpu)
{
    return contexts_count(ENTRY_TAKEN, gpu) || contexts_count(ENTRY_OPENING, gpu) ||
           contexts_count(ENTRY_OPENING_AHEAD, gpu);
}

/* Limits how many contexts are opened at once. A server makes its channels one at a time, so
 * waiting in the queue is faster than waiting for the server. A context that is opened in the
 * background will serve the queue, and opening a second would claim another GPU. */
static bool enough_are_opening(void)
{
    return contexts_count(ENTRY_OPENING_AHEAD, AUTO) ||
           contexts_count(ENTRY_OPENING, AUTO) >= max64(gpus_known()->count, 1);
}

/* For the thread at the front of the queue. Sets *context to a free context or *entry to an entry
 * that it is to open, or else returns why there will be neither. `refusal` is why this thread's
 * earlier entry_open failed, or REASON_NONE. After a refusal it only waits. */
static enum reason context_await_at_front(enum reason refusal, struct client_context **context,
                                          struct context_entry **entry)
{
    for (uint32_t seen = contexts_changes(); !(*context = contexts_take(AUTO));
         seen = contexts_changes()) {
        enum reason reason = refusal ? refusal : contexts_obstacle();
        if (!reason && !enough_are_opening() && (*entry = entry_reserve(AUTO, ENTRY_OPENING)))
            break;
        if (reason && !contexts_are_in_use(AUTO))
            return (*context = contexts_take(AUTO)) ? REASON_NONE : reason;
        wait_queue_heartbeat();
        contexts_await_change(seen);
    }
    return REASON_NONE;
}

static enum reason context_await_in_queue(enum reason refusal, struct client_context **context,
                                          struct context_entry **entry)
{
    uint32_t ticket = wait_queue_join();
    enum reason reason = context_await_at_front(refusal, context, entry);
    wait_queue_leave(ticket);
    return reason;
}

enum reason context_acquire(struct client_context **context)
{
    if ((*context = context_try_acquire()))
        return REASON_NONE;
    struct context_entry *entry = NULL;
    enum reason reason = context_await_in_queue(REASON_NONE, context, &entry);
    if (!entry)
        return reason;
    /* Opened outside the queue, so that other threads can go on with the existing contexts. */
    reason = entry_open(entry, environ, context);
    return reason ? context_await_in_queue(reason, context, &entry) : REASON_NONE;
}

enum reason context_acquire_on(const struct gpu *gpu, struct client_context **context)
{
    int index = 0;
    enum reason reason = gpus_find_or_add(gpu, &index);
    for (uint32_t seen = contexts_changes(); !reason && !(*context = contexts_take(index));
         seen = contexts_changes()) {
        if (contexts_are_in_use(index)) {
            contexts_await_change(seen);
            continue;
        }
        struct context_entry *entry = entry_reserve(index, ENTRY_OPENING);
        return entry ? entry_open(entry, environ, context) : REASON_LIMIT;
    }
    return reason;
}
