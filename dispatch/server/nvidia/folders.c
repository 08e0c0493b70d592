/* Lists folders with glob(3). A path that would be too long matches nothing. */
#include "server/nvidia/folders.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/search_path.h"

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

void folders_add_list(struct folders *folders, const char *list, const char *owner)
{
    for (char folder[2 * PATH_MAX]; search_path_next_folder(&list, owner, folder);)
        folders_add(folders, folder, "");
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
