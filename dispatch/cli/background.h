/* For a command that serves a host process for as long as the host keeps the command's standard
 * input open. */
#pragma once

#include <stdbool.h>

/* Goes on in a new process, while this one exits with status 0. The host then has no child to wait
 * for, and the signals for its process group do not come here. Call it before any thread starts. */
void background_enter(void);

/* Waits for a byte from the host. Returns false if the host has closed the pipe instead. */
bool background_await(void);
