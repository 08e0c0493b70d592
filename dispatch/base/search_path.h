/* Lists of folders that are separated by colons, such as PATH, LD_LIBRARY_PATH and DT_RPATH. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Copies the next entry of `*list` to `entry`, and advances `*list` past it. Returns false at the
 * end. Empty entries are skipped, and a NULL list has none. */
bool search_path_next(const char **list, char entry[PATH_MAX]);

/* Like search_path_next, but gives the folder that the loader would search for the object at the
 * path `owner`: a leading $ORIGIN becomes that object's folder. Trailing slashes are dropped. */
bool search_path_next_folder(const char **list, const char *owner, char folder[2 * PATH_MAX]);
