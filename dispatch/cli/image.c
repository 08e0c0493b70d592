/* Maps the files that the doctor examines. */
#include "cli/image.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int image_open(struct image *image, const char *path)
{
    struct stat file = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int error = fd < 0 || fstat(fd, &file) != 0 ? -errno : 0;
    void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    *image = bytes == MAP_FAILED ? (struct image){"", 0, file.st_mode}
                                 : (struct image){bytes, (size_t)file.st_size, file.st_mode};
    if (fd >= 0)
        close(fd);
    return error;
}

void image_close(struct image *image)
{
    if (image->size)
        munmap((void *)image->bytes, image->size);
}
