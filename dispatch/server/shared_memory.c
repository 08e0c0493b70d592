/* Creates memfds, sealed against shrinking so that no client can make the server fault. */
#include "server/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "base/pages.h"
#include "server/server.h"

/* F_SEAL_FUTURE_WRITE, which kernels before 5.1 refuse and older headers lack. */
enum { SEAL_FUTURE_WRITE = 0x10 };

void *shared_create(const char *name, int64_t bytes, int seals, int *fd)
{
    *fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = MAP_FAILED;
    if (*fd >= 0 && ftruncate(*fd, bytes) == 0)
        memory = pages_map(*fd, bytes, PROT_READ | PROT_WRITE, 0);
    if (memory != MAP_FAILED)
        pages_make_huge(*fd, memory, bytes);
    if (memory != MAP_FAILED && posix_fallocate(*fd, 0, bytes) == 0) {
        fcntl(*fd, F_ADD_SEALS, seals);
        if (fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
            return memory;
    }
    log_write(LOG_WARN, "no shared memory for a %s: %s", name, strerror(errno));
    if (memory != MAP_FAILED)
        munmap(memory, (size_t)bytes);
    if (*fd >= 0)
        close(*fd);
    return NULL;
}

/* Replaces `fd` by a read-only descriptor of the same file, which protects it even where the kernel
 * refused SEAL_FUTURE_WRITE. */
static int descriptor_reopen_read_only(int fd)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int read_only = open(path, O_RDONLY | O_CLOEXEC);
    close(fd);
    return read_only;
}

int status_page_create(void)
{
    int fd = -1;
    server.status_page =
        shared_create("blasmux status page", sizeof *server.status_page, SEAL_FUTURE_WRITE, &fd);
    server.status_page_fd = server.status_page ? descriptor_reopen_read_only(fd) : -1;
    return server.status_page_fd >= 0 ? 0 : -ENOMEM;
}
