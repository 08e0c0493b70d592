/* Finds our libraries in ../lib from blasmuxd's directory, and adds them to LD_PRELOAD. */
#include "cli/preload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "client/connect/launch.h"

#define ASSIGNMENT "LD_PRELOAD="

/* What we have added to LD_PRELOAD, each with a colon before it. */
static char *added;

static void variable_extend(const char *name, const char *value, bool at_front)
{
    const char *old = getenv(name);
    char *joined = old && *old ? text_make("%s:%s", at_front ? value : old, at_front ? old : value)
                               : text_make("%s", value);
    setenv(name, joined, true);
    free(joined);
}

static void library_add(const char *library)
{
    variable_extend("LD_PRELOAD", library, false);
    char *longer = text_make("%s:%s", added ? added : "", library);
    free(added);
    added = longer;
}

bool preload_add(const char *library)
{
    const char *server = launch_path();
    const char *slash = strrchr(server, '/');
    char *guess = text_make("%.*s/../lib", slash ? (int)(slash - server) : 0, server);
    char *directory = realpath(guess, NULL);
    char *path = text_make("%s/%s", directory ? directory : guess, library);
    bool usable = slash && directory && access(path, R_OK) == 0 && !strchr(path, ':');
    if (!usable) {
        complain(0, "cannot preload %s: it or blasmuxd is missing, or its path has a colon", path);
    } else if (strchr(path, ' ')) { /* which would split LD_PRELOAD */
        variable_extend("LD_LIBRARY_PATH", directory, true);
        library_add(library);
    } else {
        library_add(path);
    }
    free(guess);
    free(directory);
    free(path);
    return usable;
}

bool preload_set(void)
{
    /* AddressSanitizer aborts if a preloaded library comes before it, in case that library hides
     * its malloc. Ours has no malloc, so the check is turned off. */
    variable_extend("ASAN_OPTIONS", "verify_asan_link_order=0", true);
    return preload_add("libblasmux_preload.so.0");
}

void preload_extend_value(char **text, size_t start, size_t end)
{
    char *longer = text_make("%.*s%s%s", (int)end, *text, added + (start == end), *text + end);
    free(*text);
    *text = longer;
}

bool preload_extend_list(char **list, size_t start, const char *delimiters)
{
    for (size_t end = start; start < strlen(*list); start = end + 1) {
        end = start + strcspn(*list + start, delimiters);
        if (strncmp(*list + start, ASSIGNMENT, strlen(ASSIGNMENT)) == 0) {
            preload_extend_value(list, start + strlen(ASSIGNMENT), end);
            return true;
        }
    }
    return false;
}
