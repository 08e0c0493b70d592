/* Reads in a loop, since a file of /proc may come in several pieces. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int file_read(const char *path, char *text, size_t bytes)
{
    *text = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    size_t held = 0;
    for (ssize_t got; (got = read(fd, text + held, bytes - 1 - held)) > 0;)
        held += (size_t)got;
    text[held] = '\0';
    close(fd);
    return 0;
}
