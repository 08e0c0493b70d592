/* Starts blasmuxd so that the program sees no child, no signal and no new descriptor. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns the path of the blasmuxd that belongs to this copy of the library, or "". */
const char *launch_path(void);

struct launched {
    int output; /* our end of a socket that is its standard output, or -errno */
    pid_t pid;
};

/* Starts blasmuxd. `arguments` are those after its name: at most seven, and then NULL. LD_PRELOAD
 * is left out of the environment. */
struct launched launch(const char *const *arguments, char *const *environment);

/* Waits 20 ms at most. Returns whether the process has written to its output, or closed it. */
bool launch_await(struct launched launched);

/* Waits up to two minutes for one message of `bytes` on the process's output. Returns 0 or
 * -errno. */
int launch_receive(struct launched launched, void *message, size_t bytes);
