/* Reads the kernel's small files without malloc. A thread's first malloc maps an arena of 64 MiB
 * that is never unmapped. A program under `ulimit -v` may need that address space, so our own
 * threads never call malloc. */
#pragma once

#include <stddef.h>

/* Fills `text` with as much of the file as fits, as a string. Returns 0 or -errno. */
int file_read(const char *path, char *text, size_t bytes);
