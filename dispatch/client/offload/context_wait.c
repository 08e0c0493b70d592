/* Threads that find no free context stand in line, and the first of them opens one or waits. */
#include "client/offload/context_wait.h"

#include "client/offload/wait_queue.h"

struct client_context *context_take(void)
{
    return wait_queue_is_empty() ? contexts_take(AUTO) : NULL;
}

static bool contexts_are_in_use(int gpu)
{
    return contexts_count(ENTRY_TAKEN, gpu) || contexts_count(ENTRY_OPENING, gpu) ||
           contexts_count(ENTRY_OPENING_AHEAD, gpu);
}

/* A server makes one channel at a time, and this line moves faster than that one. What is opened
 * in the background is for the line, and a second would claim another GPU. */
static bool enough_are_opening(void)
{
    return contexts_count(ENTRY_OPENING_AHEAD, AUTO) ||
           contexts_count(ENTRY_OPENING, AUTO) >= max64(gpus_known()->count, 1);
}

/* At the front of the line. Gives a context, an entry to open, or the reason why there will be
 * neither. `refusal` is why this thread could not open one before. */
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

enum reason context_demand(struct client_context **context)
{
    if ((*context = context_take()))
        return REASON_NONE;
    struct context_entry *entry = NULL;
    enum reason reason = context_await_in_queue(REASON_NONE, context, &entry);
    if (!entry)
        return reason;
    /* Out of the line, so that the others can go on with the contexts that there are. */
    reason = entry_open(entry, environ, context);
    return reason ? context_await_in_queue(reason, context, &entry) : REASON_NONE;
}

enum reason context_demand_on(const struct gpu *gpu, struct client_context **context)
{
    int index = 0;
    enum reason reason = gpus_adopt(gpu, &index);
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
