/* Starts servers while the program is still loading, and keeps them for as long as it runs. */
#pragma once

/* Returns at once. `line` is the program's command line. If no GPU can be used, `tell` is called
 * once with the cause, on another thread. It may be NULL. */
void early_start(char *const *line, void (*tell)(const char *trouble));

/* Its first step, for a caller that waits for it. Returns why there is no GPU. NULL if there is
 * one, or if the settings ask for none. */
const char *early_survey(char *const *variables);
