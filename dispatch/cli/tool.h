/* Finds other programs and captures their output. The caller frees each string that is returned. */
#pragma once

#include <stdbool.h>

/* The path that a shell would run for `name`, or ./name if PATH has none. It need not exist. */
char *tool_find(const char *name);

/* Whether tool_find's path is an executable file. */
bool tool_exists(const char *name);

/* What a command prints on its standard output; "" if it cannot be run. */
char *tool_read(const char *const *argv);
