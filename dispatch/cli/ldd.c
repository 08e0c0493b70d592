/* Runs ldd, whose lines are "name => path (address)" or "name => not found". */
#include "cli/ldd.h"

#include <string.h>

#include "cli/tool.h"

char *ldd_read(const char *path)
{
    return tool_read((const char *[]){"ldd", path, NULL});
}

const char *ldd_next(char **listing)
{
    char *line = strsep(listing, "\n");
    if (!line)
        return NULL;
    char *last_word = strrchr(line, ' ');
    if (last_word && last_word[1] == '(')
        *last_word = '\0';
    return line + strspn(line, " \t");
}
