/* An ordered list of existing folders, in which to look for a file. It starts as {0}. */
#pragma once

#include <glob.h>
#include <limits.h>
#include <stdbool.h>

struct folders {
    glob_t matches;
};

/* Adds the folders that match `root` followed by `pattern`. The root is taken literally. The
 * pattern has the shell's wildcards and braces, and is empty or starts with a slash. */
void folders_add(struct folders *folders, const char *root, const char *pattern);

/* Adds the folders of a search path, with $ORIGIN expanded for the object at the path `owner`. */
void folders_add_list(struct folders *folders, const char *list, const char *owner);

/* Sets `path` to the file `name` in the first folder that has it. If none has, returns false and
 * sets `path` to "". */
bool folders_find(const struct folders *folders, const char *name, char path[PATH_MAX]);

void folders_free(struct folders *folders);
