/* Lists folders with glob(3). A path that would be too long matches nothing. */
#include "server/nvidia/folders.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"

void folders_add(struct folders *folders, const char *root, const char *pattern)
{
    char whole[3 * PATH_MAX];
    if (strlen(root) + strlen(pattern) >= PATH_MAX)
        return;
    char *end = whole;
    for (; *root; *end++ = *root++)
        if (strchr("\\*?[]{},", *root))
            *end++ = '\\';
    stpcpy(end, pattern);
    glob(whole, GLOB_BRACE | (folders->matches.gl_pathv ? GLOB_APPEND : 0), NULL,
         &folders->matches);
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

void folders_add_list(struct folders *folders, const char *list, const char *owner)
{
    const char *slash = strrchr(owner, '/');
    for (char entry[PATH_MAX]; list_next(&list, entry);) {
        char folder[2 * PATH_MAX];
        size_t token = origin_length(entry);
        snprintf(folder, sizeof folder, "%.*s%s", token && slash ? (int)(slash - owner) : 0, owner,
                 entry + token);
        for (size_t end = strlen(folder); end > 1 && folder[end - 1] == '/';)
            folder[--end] = '\0';
        folders_add(folders, folder, "");
    }
}

bool folders_find(const struct folders *folders, const char *name, char path[PATH_MAX])
{
    for (size_t i = 0; i < folders->matches.gl_pathc; i++)
        if (snprintf(path, PATH_MAX, "%s/%s", folders->matches.gl_pathv[i], name) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    *path = '\0';
    return false;
}

void folders_free(struct folders *folders)
{
    globfree(&folders->matches);
    *folders = (struct folders){0};
}

bool list_next(const char **list, char entry[PATH_MAX])
{
    if (!*list)
        return false;
    *list += strspn(*list, ":");
    size_t length = strcspn(*list, ":");
    snprintf(entry, PATH_MAX, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}
