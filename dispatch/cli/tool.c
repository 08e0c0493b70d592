/* Searches PATH, and runs a command with its output in a pipe. No shell interprets the
 * arguments. */
#include "cli/tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/search_path.h"
#include "cli/commands.h"

char *tool_find(const char *name)
{
    const char *search = getenv("PATH");
    for (char folder[PATH_MAX]; !strchr(name, '/') && search_path_next(&search, folder);) {
        char *path = text_make("%s/%s", folder, name);
        if (access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return text_make("%s%s", strchr(name, '/') ? "" : "./", name);
}

bool tool_exists(const char *name)
{
    char *path = tool_find(name);
    struct stat file;
    bool runs = stat(path, &file) == 0 && S_ISREG(file.st_mode) && (file.st_mode & S_IXUSR);
    free(path);
    return runs;
}

char *tool_read(const char *const *argv)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return text_make("%s", "");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int error = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = allocated(fdopen(ends[0], "r"));
    char *text = NULL;
    size_t bytes = 0;
    if (getdelim(&text, &bytes, '\0', output) < 0)
        *(char *)allocated(text) = '\0';
    fclose(output);
    if (!error)
        waitpid(child, NULL, 0);
    return text;
}
