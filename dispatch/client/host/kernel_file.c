/* Reads the file into a buffer on the stack, and searches that for the key. */
#include "client/host/kernel_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

int64_t kernel_file_number(const char *directory, const char *name, const char *key)
{
    char path[PATH_MAX];
    char text[KERNEL_FILE_BYTES];
    if (snprintf(path, sizeof path, "%s/%s", directory, name) >= (int)sizeof path)
        return -1;
    const char *found = file_read(path, text, sizeof text) ? NULL : strstr(text, key);
    char *end = NULL;
    int64_t number = found ? strtoll(found + strlen(key), &end, 10) : -1;
    return found && end > found + strlen(key) ? number : -1;
}
