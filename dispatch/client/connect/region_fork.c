/* A region is a shared mapping, so after fork the parent and the child would see each other's
 * writes. The parent therefore copies each block to anonymous memory just before fork, and the
 * child moves that copy to the block's address. The table's lock is held across fork. */
#include "client/connect/region_fork.h"

#include <string.h>
#include <sys/mman.h>

#include "base/log.h"
#include "client/connect/region_table.h"

/* The fallback if there is no room for a copy: remaps the block MAP_PRIVATE in the parent, so that
 * fork's own copy-on-write separates the two processes. Servers can then not read it in place. */
static void region_make_private(struct client_region *region)
{
    region->is_private =
        kept_fd_is_ours(&region->file) &&
        mmap(region->base, region->bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, region->file.fd, 0) != MAP_FAILED;
    if (region->is_private)
        kept_fd_close(&region->file);
}

static void fork_prepare(void)
{
    pthread_mutex_lock(&regions_lock);
    for (struct client_region *region = regions; region < regions + MAX_REGIONS; region++) {
        region->fork_copy = MAP_FAILED;
        if (!region->file.inode || region->scratch)
            continue;
        region->fork_copy =
            mmap(NULL, region->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (region->fork_copy != MAP_FAILED)
            memcpy(region->fork_copy, region->base, region->bytes);
        else
            region_make_private(region);
    }
}

static void fork_finish_in_parent(void)
{
    for (struct client_region *region = regions; region < regions + MAX_REGIONS; region++)
        if (region->fork_copy != MAP_FAILED)
            munmap(region->fork_copy, region->bytes);
    pthread_mutex_unlock(&regions_lock);
}

/* The child's blocks keep their slots, for blasmux_free, but have no memfd to send to a server.
 * Scratch regions are MADV_DONTFORK, so the child does not have them. */
static void fork_finish_in_child(void)
{
    for (struct client_region *region = regions; region < regions + MAX_REGIONS; region++) {
        if (!region->file.inode)
            continue;
        if (region->scratch) {
            region_table_remove(region);
            continue;
        }
        if (region->fork_copy != MAP_FAILED) {
            mremap(region->fork_copy, region->bytes, region->bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                   region->base);
        } else {
            log_write(LOG_ERROR,
                      "a block of blasmux_malloc is closed to this child of fork: there "
                      "is no room to copy it, and the program has closed its descriptor");
            mprotect(region->base, region->bytes, PROT_NONE);
        }
        kept_fd_close(&region->file);
    }
    pthread_mutex_unlock(&regions_lock);
}

static void handlers_install(void)
{
    pthread_atfork(fork_prepare, fork_finish_in_parent, fork_finish_in_child);
}

void region_fork_handlers_install(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, handlers_install);
}
