/* Threads of ours inside the program. */
#pragma once

/* Starts a detached thread that blocks all signals except those of its own faults. The thread must
 * end by itself, or it would keep the process alive when the program's threads have gone. Returns 0
 * or -errno. */
int host_thread_start(void *(*run)(void *), void *argument);
