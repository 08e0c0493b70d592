/* Reads numbers from the kernel's text files in /proc and /sys, without malloc. */
#pragma once

#include <stdint.h>

/* No more of a file than this is read. */
enum { KERNEL_FILE_BYTES = 8192 };

/* Returns the number after the first `key` in the file `directory`/`name`; an empty key gives the
 * number that the file starts with. Returns -1 if there is none, as for a limit of "max". */
int64_t kernel_file_number(const char *directory, const char *name, const char *key);
