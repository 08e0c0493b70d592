/* Creates and destroys regions. Each is a sealed memfd, whose descriptor stays open so that it can
 * be sent to any later server. region_share.c sends it, and region_fork.c sees to fork. */
#include "client/connect/region.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "client/connect/region_fork.h"
#include "client/connect/region_table.h"
#include "protocol/message.h"

/* A smaller block is quicker to copy than to pin, and is not worth a descriptor. */
#define SMALLEST_BYTES (256 * KIB)

/* Returns a sealed memfd, or -1. Unlike malloc's memory, a memfd is subject to RLIMIT_FSIZE and
 * takes a descriptor, of which the upper half is left to the program. It also escapes the kernel's
 * overcommit checks, so more than half of physical memory is refused here. */
static int file_create(size_t bytes)
{
    struct rlimit size;
    struct rlimit files;
    getrlimit(RLIMIT_FSIZE, &size);
    getrlimit(RLIMIT_NOFILE, &files);
    if (bytes < SMALLEST_BYTES || bytes > size.rlim_cur ||
        bytes / (size_t)sysconf(_SC_PAGESIZE) > (size_t)sysconf(_SC_PHYS_PAGES) / 2)
        return -1;
    int fd = descriptor_raise(memfd_create("blasmux_malloc", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (fd < 0 || ((rlim_t)fd < files.rlim_cur / 2 && ftruncate(fd, (off_t)bytes) == 0 &&
                   fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0))
        return fd;
    close(fd);
    return -1;
}

/* Returns the index, or REGION_STAGING if the table is full. */
static int region_add(struct client_region region)
{
    region_fork_handlers_install();
    return region_table_add(region);
}

void *region_create(size_t bytes)
{
    int fd = file_create(bytes);
    char *base = fd < 0 ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (base != MAP_FAILED && region_add((struct client_region){base, bytes, kept_fd_make(fd)}))
        return base;
    if (base != MAP_FAILED)
        munmap(base, bytes);
    if (fd >= 0)
        close(fd);
    return NULL;
}

int region_register_scratch(void *base, size_t bytes, int fd)
{
    madvise(base, bytes, MADV_DONTFORK);
    return region_add((struct client_region){base, bytes, kept_fd_make(fd), true});
}

int region_find(const void *memory)
{
    struct client_region region;
    return region_table_find(memory, 1, &region);
}

void region_destroy(int index)
{
    struct client_region *region = &regions[index];
    pthread_mutex_lock(&regions_lock);
    munmap(region->base, region->bytes);
    region_table_remove(region);
    pthread_mutex_unlock(&regions_lock);
}
