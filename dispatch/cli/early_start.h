/* Starts the servers that a program will use while the program itself starts, and keeps them. */
#pragma once

/* Returns at once: a thread does the work, until this process ends. Takes the program's command
 * line, once our variables are set. If no GPU can be used, that thread calls `tell` once with the
 * cause, unless it is NULL. */
void early_start(char *const *line, void (*tell)(const char *trouble));

/* Lists the GPUs now, which early_start would do on its thread. Returns why there is no GPU. NULL
 * if there is one, or if the settings ask for none. */
const char *early_survey(char *const *variables);
