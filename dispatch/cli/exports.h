/* Makes an MPI launcher export the preload and the settings to its ranks, in addition to the
 * variables that the user and the site have it export. */
#pragma once

#include <stdbool.h>

/* Whether a command starts the ranks of a job. */
bool is_launcher(const char *command);

/* Returns a copy of any command line, changed so that it exports our variables, which must be set
 * already. It may also change the environment. Free the copy with exports_free. */
char **exports_arrange(char *const *arguments, int count);

void exports_free(char **argv);
