/* Puts our libraries into the environment of the programs that this command starts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Takes the name of a file in our lib. Both return false, having said why, if it cannot be used. */
bool preload_add(const char *library);

/* Adds the library with the BLAS and LAPACK names that can be offloaded. */
bool preload_set(void);

/* These two add the same libraries to a value that the user gives LD_PRELOAD on the command line,
 * and replace the text. The first takes where the value lies. The second looks for LD_PRELOAD=VALUE
 * in a list, from `start` on, and returns whether it was there. */
void preload_extend_value(char **text, size_t start, size_t end);
bool preload_extend_list(char **list, size_t start, const char *delimiters);
