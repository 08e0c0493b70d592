/* The libraries that the loader would load with a program or a library, as ldd lists them. */
#pragma once

/* ldd's output for the file, which the caller frees. It is "" if ldd cannot be run. */
char *ldd_read(const char *path);

/* Cuts the next line out of that output, and advances `*listing` past it. Returns the line without
 * its indent and load address, so usually as "name => path", or NULL at the end. */
const char *ldd_next(char **listing);
