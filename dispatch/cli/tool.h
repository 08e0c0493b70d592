/* Finds other programs, and asks them questions. The caller frees any text. */
#pragma once

#include <stdbool.h>

/* The path that a shell would run. It need not exist. */
char *tool_find(const char *name);

/* Whether that path is a file that can be run. */
bool tool_exists(const char *name);

/* What a command prints on its standard output; "" if it cannot be run. */
char *tool_read(const char *const *argv);
