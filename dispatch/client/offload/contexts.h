/* The process's contexts, in a table of entries. Only entry_open and contexts_await_change wait:
 * context_wait.h and context_ahead.h are built on this. */
#pragma once

#include "client/offload/context.h"

enum { MAX_CONTEXTS = 64 };

enum entry_state {
    ENTRY_EMPTY,
    ENTRY_OPENING,       /* by a thread that will use it */
    ENTRY_OPENING_AHEAD, /* in the background */
    ENTRY_FREE,
    ENTRY_TAKEN
};

/* Where a function takes a GPU, AUTO stands for any that suits this thread. */

/* A free context, or NULL. It passes the threads that wait in line. */
struct client_context *contexts_take(int gpu);

int contexts_count(enum entry_state state, int gpu);

/* Why no further context can be opened now, or REASON_NONE. */
enum reason contexts_obstacle(void);

/* Puts an empty entry into one of the two states of opening. NULL if there is none. */
struct context_entry *entry_reserve(int gpu, enum entry_state state);
void entry_cancel(struct context_entry *entry);

/* Connects it, which may take seconds. If `taken` is NULL the context is left free. */
enum reason entry_open(struct context_entry *entry, char *const *environment,
                       struct client_context **taken);

enum context_state {
    CONTEXT_SOUND,
    CONTEXT_STALE,  /* its connection is of no further use */
    CONTEXT_FAULTY, /* nor is any other connection to that server */
};

/* Returns true for the first thread that reports this server as faulty. */
bool context_return(struct client_context *context, enum context_state state);

/* To wait for an entry to change, read the count of changes, look at the entries, and pass that
 * count. It returns within 20 ms in any case. */
uint32_t contexts_changes(void);
void contexts_await_change(uint32_t seen);

/* Tells every server that has the region to let go of it. */
void contexts_forget_region(int region);
