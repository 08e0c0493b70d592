/* Splits a search path without allocating. Of the loader's tokens, only $ORIGIN is expanded. */
#include "base/search_path.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

bool search_path_next(const char **list, char entry[PATH_MAX])
{
    if (!*list)
        return false;
    *list += strspn(*list, ":");
    size_t length = strcspn(*list, ":");
    snprintf(entry, PATH_MAX, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

/* The length of the $ORIGIN that an entry starts with, or 0. */
static size_t origin_length(const char *entry)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    for (int i = 0; i < LENGTH(spellings); i++)
        if (strncmp(entry, spellings[i], strlen(spellings[i])) == 0)
            return strlen(spellings[i]);
    return 0;
}

bool search_path_next_folder(const char **list, const char *owner, char folder[2 * PATH_MAX])
{
    char entry[PATH_MAX];
    if (!search_path_next(list, entry))
        return false;
    const char *slash = strrchr(owner, '/');
    size_t token = origin_length(entry);
    snprintf(folder, 2 * PATH_MAX, "%.*s%s", token && slash ? (int)(slash - owner) : 0, owner,
             entry + token);
    for (size_t end = strlen(folder); end > 1 && folder[end - 1] == '/';)
        folder[--end] = '\0';
    return true;
}
