/* Puts our libraries into the environment of the programs that this command starts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Adds a file of our lib directory to LD_PRELOAD. This and preload_set return false, having said
 * why, if the library cannot be used. */
bool preload_add(const char *library);

/* Adds the library with the BLAS and LAPACK names that can be offloaded. */
bool preload_set(void);

/* If the user sets LD_PRELOAD on a launcher's command line, these two add the same libraries to
 * that value. They free the string and replace it. The first takes the value's offsets in *text.
 * The second looks for LD_PRELOAD=VALUE in a list, from `start` on, and returns whether it was
 * there. */
void preload_extend_value(char **text, size_t start, size_t end);
bool preload_extend_list(char **list, size_t start, const char *delimiters);
