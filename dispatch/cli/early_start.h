/* Starts the servers that a program will use while the program itself starts, and keeps them. */
#pragma once

/* Returns at once: a thread does the work, until this process ends. `line` is the program's command
 * line. Call it once the BLASMUX_ variables are set. If no GPU can be used, the thread calls
 * `on_trouble`, which may be NULL, once with the cause. */
void early_start(char *const *line, void (*on_trouble)(const char *trouble));

/* Lists the GPUs now, which early_start would otherwise do on its thread. Returns why there is no
 * GPU; or NULL if there is one, or if the settings ask for none. */
const char *early_survey(char *const *variables);
