/* Resets the process state that blasmuxd inherits. Call both before any thread starts. */
#pragma once

#include <stdbool.h>

/* Resets what the server inherits from the program that started it: signal handling, resource
 * limits and, with `detach`, the session and descriptors. */
void inheritance_drop(bool detach);

/* Sets and unsets the variables that CUDA, hwloc and OpenBLAS read. */
void environment_prepare(void);
