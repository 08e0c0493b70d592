/* Has a launcher pass the preload and the settings to its ranks, on top of what the user and the
 * site have it pass. */
#pragma once

#include <stdbool.h>

/* Whether a command starts the ranks of a job. */
bool is_launcher(const char *command);

/* Takes any command line, once our variables are set, and returns the one to run. It may also
 * change the environment. */
char **exports_arrange(char *const *arguments, int count);

void exports_free(char **argv);
