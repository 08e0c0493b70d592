/* Starts blasmuxd so that the program sees no child, no signal and no new descriptor. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The blasmuxd that belongs to this copy of the library, or "". */
const char *launch_path(void);

struct launched {
    int output; /* a socket that is its standard output, or -errno */
    pid_t pid;
};

/* Takes the arguments after the name, up to seven, ending in NULL. */
struct launched launch(const char *const *arguments, char *const *environment);

/* Waits 20 ms at most. Returns whether it has written to its output, or closed it. */
bool launch_await(struct launched launched);

/* Waits for one message of this size on its output, for two minutes at most. Returns 0 or -errno.
 */
int launch_receive(struct launched launched, void *message, size_t bytes);
