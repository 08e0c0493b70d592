/* The listener thread: it attaches clients, answers `status` and `stop`, and decides when the
 * server ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Serves the socket `listener` until the server ends, and returns the exit status. `signals` is a
 * signalfd for the signals that stop it. A server started by hand ends at once if its GPU cannot be
 * opened, and stays when the last client of an exclusive-mode GPU leaves. */
int listener_run(int listener, int signals, int64_t idle_exit_ns, bool by_hand);
