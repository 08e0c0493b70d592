/* The process's table of contexts. Of these functions only entry_open and contexts_await_change
 * wait. context_wait.h and context_ahead.h are built on them. */
#pragma once

#include "client/offload/context.h"

enum { MAX_CONTEXTS = 64 };

enum entry_state {
    ENTRY_EMPTY,
    ENTRY_OPENING,       /* by a thread that will then use the context */
    ENTRY_OPENING_AHEAD, /* in the background */
    ENTRY_FREE,
    ENTRY_TAKEN
};

/* In a `gpu` argument, AUTO stands for any GPU that suits this thread. */

/* Returns a free context, or NULL. It bypasses the wait queue, unlike context_try_acquire. */
struct client_context *contexts_take(int gpu);

/* Returns how many entries on `gpu` are in `state`. */
int contexts_count(enum entry_state state, int gpu);

/* Returns why no further context can be opened at present, or REASON_NONE. */
enum reason contexts_obstacle(void);

/* Moves an empty entry to `state`, which is ENTRY_OPENING or ENTRY_OPENING_AHEAD, and returns it.
 * Returns NULL if the table is full. Follow it with entry_open or entry_cancel. */
struct context_entry *entry_reserve(int gpu, enum entry_state state);
void entry_cancel(struct context_entry *entry);

/* Connects a reserved entry to a server, which may take seconds. The caller gets the context in
 * *taken, or it is left free if `taken` is NULL. On failure the entry becomes empty. */
enum reason entry_open(struct context_entry *entry, char *const *environment,
                       struct client_context **taken);

enum context_state {
    CONTEXT_HEALTHY,
    CONTEXT_STALE,  /* its connection is of no further use */
    CONTEXT_FAULTY, /* no connection to its server is of further use */
};

/* Gives a taken context back. Returns true only to the first thread that reports this server as
 * CONTEXT_FAULTY. */
bool context_return(struct client_context *context, enum context_state state);

/* An event count. To wait for an entry to change, read contexts_changes(), inspect the entries, and
 * pass the count that was read as `seen`. The wait ends within 20 ms in any case. */
uint32_t contexts_changes(void);
void contexts_await_change(uint32_t seen);

/* Tells every server that has mapped the region to release it. */
void contexts_forget_region(int region);
