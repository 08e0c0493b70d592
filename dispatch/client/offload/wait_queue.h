/* The FIFO queue in which a process's threads wait for a context. It is a ticket lock: the thread
 * at the front holds the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool wait_queue_is_empty(void);

/* Takes a ticket and waits until it is at the front. Returns the ticket, for wait_queue_leave. */
uint32_t wait_queue_join(void);
void wait_queue_leave(uint32_t ticket);

/* The thread at the front calls this while it waits for a context. If it does not for
 * BLASMUX_TIMEOUT, because a signal handler holds it or has jumped out of the call, the threads
 * behind it skip its ticket. */
void wait_queue_heartbeat(void);

/* Empties the queue in the child of a fork, which has none of the waiting threads. */
void wait_queue_reset(void);
