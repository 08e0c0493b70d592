/* The thread that opens the device and then drives it. */
#pragma once

/* Starts the engine thread, which wakes the listener once server.state has left REASON_STARTING.
 * Returns 0 or -errno. */
int engine_start(void);
