/* Taking a context costs one compare-and-swap on its entry's `state`. A context's own memory is
 * never unmapped, so threads that are in a call when the program exits touch nothing that has
 * gone. */
#include "client/offload/contexts.h"

#include <pthread.h>
#include <sys/mman.h>

#include "client/offload/wait_queue.h"
#include "protocol/message.h"

static struct context_entry {
    CACHE_LINE _Atomic int state;           /* enum entry_state */
    struct client_context *_Atomic context; /* mapped at the first opening, then reused */
    cpu_set_t binding;                      /* of the thread that reserved the entry */
    _Atomic int gpu;                        /* AUTO until the GPU has been chosen */
} entries[MAX_CONTEXTS];

/* High-water mark: no entry from this index on has ever been reserved. */
static _Atomic int entries_used;
/* For each GPU, incremented when its server is reported faulty. A context of an earlier generation
 * is closed when it is next taken. */
static _Atomic uint32_t generations[MAX_GPUS];
/* An event count: `changes` is a futex word that entry_publish_state increments, and `waiters`
 * counts the threads that sleep on it. */
static _Atomic uint32_t changes, waiters;
/* The entry that this thread tries first. */
static _Thread_local struct context_entry *last_taken;

static void connections_hold(void)
{
    pthread_mutex_lock(&connections_lock);
}

static void connections_release(void)
{
    pthread_mutex_unlock(&connections_lock);
}

/* Runs in the child of a fork, which has neither the other threads nor the channels' mappings. */
static void contexts_forked(void)
{
    for (struct context_entry *entry = entries; entry < entries + entries_used; entry++) {
        struct client_context *context = entry->context;
        if (context) {
            kept_fd_close(&context->connection.socket);
            result_buffer_free(&context->result_buffer);
            munmap(context, sizeof *context);
        }
        entry->context = NULL;
        entry->state = ENTRY_EMPTY;
    }
    waiters = 0;
    wait_queue_reset();
    gpus_forked();
    connections_release();
}

static void fork_prepare(void)
{
    pthread_atfork(connections_hold, connections_release, contexts_forked);
}

static void entry_publish_state(struct context_entry *entry, int state)
{
    entry->state = state;
    changes++;
    if (waiters)
        futex_wake(&changes, INT_MAX);
}

uint32_t contexts_changes(void)
{
    return changes;
}

void contexts_await_change(uint32_t seen)
{
    waiters++;
    futex_wait(&changes, seen, 20 * MILLISECOND);
    waiters--;
}

static bool entry_claim(struct context_entry *entry, int from, int to)
{
    return entry->state == from && atomic_compare_exchange_strong(&entry->state, &from, to);
}

/* AUTO does not match an entry on an adopted GPU (see gpus_find_or_add), whose index is beyond the
 * survey's count. Such an entry serves only the calls that name its GPU. */
static bool entry_is_on(const struct context_entry *entry, int gpu)
{
    int own = entry->gpu;
    return gpu == AUTO ? own < gpus_known()->count : own == gpu;
}

/* Returns the entry's context if it is free and on `gpu`, or else NULL. A context whose server has
 * closed or is faulty is disconnected. With a `binding`, a context is refused if its GPU is farther
 * from those cores than from the thread that it was opened for. */
static struct client_context *entry_take(struct context_entry *entry, int gpu,
                                         const cpu_set_t *binding)
{
    if (!entry_is_on(entry, gpu) || !entry_claim(entry, ENTRY_FREE, ENTRY_TAKEN))
        return NULL;
    struct client_context *context = entry->context;
    struct connection *connection = &context->connection;
    if (connection->status_page->closed || context->generation != generations[connection->gpu]) {
        connection_close(connection);
        entry_publish_state(entry, ENTRY_EMPTY);
        return NULL;
    }
    /* Check the GPU again: the entry may have been reopened before the compare-and-swap. */
    if (!entry_is_on(entry, gpu) ||
        (binding && gpu_distance(context_gpu(context), binding) > connection->distance)) {
        entry->state = ENTRY_FREE;
        return NULL;
    }
    return context;
}

struct client_context *contexts_take(int gpu)
{
    struct client_context *context = last_taken ? entry_take(last_taken, gpu, NULL) : NULL;
    if (context || !entries_used)
        return context;
    cpu_set_t binding;
    bool checks_distance = gpu == AUTO && gpus_known()->count > 1;
    if (checks_distance)
        binding = gpus_binding();
    for (struct context_entry *entry = entries; entry < entries + entries_used && !context; entry++)
        context = entry_take(entry, gpu, checks_distance ? &binding : NULL);
    if (context && gpu == AUTO)
        last_taken = &entries[context->entry];
    return context;
}

bool context_return(struct client_context *context, enum context_state state)
{
    uint32_t generation = context->generation;
    bool is_first = state == CONTEXT_FAULTY &&
                    atomic_compare_exchange_strong(&generations[context->connection.gpu],
                                                   &generation, generation + 1);
    if (state != CONTEXT_HEALTHY)
        connection_close(&context->connection);
    entry_publish_state(&entries[context->entry],
                        state == CONTEXT_HEALTHY ? ENTRY_FREE : ENTRY_EMPTY);
    return is_first;
}

int contexts_count(enum entry_state state, int gpu)
{
    int count = 0;
    for (int i = 0; i < entries_used; i++)
        count += entries[i].state == (int)state && entry_is_on(&entries[i], gpu);
    return count;
}

enum reason contexts_obstacle(void)
{
    enum reason why = REASON_NONE;
    if (!gpus_candidates(NULL, 0, &why))
        return why;
    for (int i = 0; i < MAX_CONTEXTS; i++)
        if (entries[i].state == ENTRY_EMPTY)
            return REASON_NONE;
    return REASON_LIMIT;
}

struct context_entry *entry_reserve(int gpu, enum entry_state state)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fork_prepare);
    for (int i = 0; i < MAX_CONTEXTS; i++) {
        int used = i;
        atomic_compare_exchange_strong(&entries_used, &used, i + 1);
        if (entry_claim(&entries[i], ENTRY_EMPTY, (int)state)) {
            entries[i].binding = gpus_binding();
            entries[i].gpu = gpu;
            return &entries[i];
        }
    }
    return NULL;
}

void entry_cancel(struct context_entry *entry)
{
    entry_publish_state(entry, ENTRY_EMPTY);
}

enum reason entry_open(struct context_entry *entry, char *const *environment,
                       struct client_context **taken)
{
    if (!entry->context) {
        void *memory = mmap(NULL, sizeof(struct client_context), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        entry->context = memory == MAP_FAILED ? NULL : memory;
    }
    struct client_context *context = entry->context;
    bool is_chosen = entry->gpu == AUTO;
    enum reason reason = !context ? REASON_NO_MEMORY
                         : is_chosen
                             ? connection_open(&context->connection, &entry->binding, environment)
                             : connection_open_on(&context->connection, entry->gpu, environment);
    if (reason) {
        entry_publish_state(entry, ENTRY_EMPTY);
        return reason;
    }
    entry->gpu = context->connection.gpu;
    context->entry = (int)(entry - entries);
    context->backoff_until_ns = 0;
    context->generation = generations[context->connection.gpu];
    if (taken) {
        *taken = context;
        last_taken = is_chosen ? entry : last_taken;
    }
    entry_publish_state(entry, taken ? ENTRY_TAKEN : ENTRY_FREE);
    return REASON_NONE;
}

void contexts_forget_region(int region)
{
    struct message message = {MESSAGE_FORGET, .region = region};
    connections_hold();
    for (struct context_entry *entry = entries; entry < entries + entries_used; entry++) {
        struct connection *connection = entry->context ? &entry->context->connection : NULL;
        if (connection &&
            atomic_exchange(&connection->regions[region], REGION_UNSENT) == REGION_ACCEPTED &&
            kept_fd_is_ours(&connection->socket))
            message_send(connection->socket.fd, &message, sizeof message, NULL, 0);
    }
    connections_release();
}
