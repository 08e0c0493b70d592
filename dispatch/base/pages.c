/* Maps memfds on huge pages. Most systems give a memfd no huge pages on a fault, but do when asked
 * to collapse its pages. */
#include "base/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"

/* MADV_COLLAPSE, which older headers lack. */
enum { ADVICE_COLLAPSE = 25 };

void *pages_map(int fd, int64_t bytes, int protection, int flags)
{
    size_t length = (size_t)round_up(bytes, sysconf(_SC_PAGESIZE));
    /* Reserves a huge page too much, and trims the reservation to an aligned start. */
    char *room =
        mmap(NULL, length + HUGE_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return MAP_FAILED;
    size_t before = -(uintptr_t)room % HUGE_PAGE_BYTES;
    if (before)
        munmap(room, before);
    munmap(room + before + length, HUGE_PAGE_BYTES - before);
    void *memory = mmap(room + before, length, protection, MAP_SHARED | MAP_FIXED | flags, fd, 0);
    if (memory == MAP_FAILED)
        munmap(room + before, length);
    return memory;
}

void pages_make_huge(int fd, void *memory, int64_t bytes)
{
    int64_t whole = bytes / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    /* MADV_COLLAPSE skips a range that has no page at all, so each huge page's range gets one. */
    for (int64_t at = 0; at < whole; at += HUGE_PAGE_BYTES)
        posix_fallocate(fd, at, 1);
    madvise(memory, (size_t)whole, ADVICE_COLLAPSE);
}
