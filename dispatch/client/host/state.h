/* The state of the program's thread, which a call must leave as it found it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the caller's thread had set before we came in. */
struct host_state {
    uint64_t float_control;
    int saved_errno;
    int cancel_state;
};

/* Between host_state_save and host_state_restore, no floating-point trap fires and the thread
 * cannot be cancelled. */
struct host_state host_state_save(void);
void host_state_restore(struct host_state saved);

bool host_rounds_to_nearest(void);

/* Clears this thread's flags for overflow, division by zero and invalid operations. Returns those
 * that were set, in the processor's own bits. */
unsigned host_exceptions_take(void);

/* Raises the exceptions that host_exceptions_take returned. It does so by arithmetic, so that a
 * trap that the program has enabled fires. */
void host_exceptions_raise(unsigned exceptions);
