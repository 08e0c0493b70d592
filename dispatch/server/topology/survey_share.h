/* Surveys for the library, sharing the work with other processes that would get the same answer. */
#pragma once

#include <stdbool.h>

/* Writes a struct survey of the GPUs that BLASMUX_DEVICE selects to standard output, and returns an
 * exit status. With `stays`, it goes on answering other processes until the reader of standard
 * output, a socket, closes it. */
int survey_serve(bool stays);
