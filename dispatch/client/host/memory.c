/* Reads the limit on the address space, and the list of mappings. */
#include "client/host/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/sizes.h"
#include "client/host/kernel_file.h"

bool host_address_space_is_tight(void)
{
    struct rlimit space;
    return getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < 8 * GIB;
}

bool host_address_space_is_limited(void)
{
    struct rlimit space;
    struct rlimit data;
    return (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) ||
           (getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur != RLIM_INFINITY);
}

static int64_t limit_left_bytes(__rlimit_resource_t resource, const char *usage)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= INT64_MAX)
        return INT64_MAX;
    int64_t used_kib = kernel_file_number("/proc/self", "status", usage);
    return used_kib < 0 ? 0 : max64((int64_t)limit.rlim_cur - used_kib * KIB, 0);
}

int64_t host_address_space_left_bytes(void)
{
    return min64(limit_left_bytes(RLIMIT_AS, "VmSize:"), limit_left_bytes(RLIMIT_DATA, "VmData:"));
}

bool host_find_mapping(bool (*visit)(uintptr_t start, uintptr_t end, const char *path))
{
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char text[2 * PATH_MAX];
    size_t held = 0;
    bool found = false;
    for (ssize_t got; !found && (got = read(fd, text + held, sizeof text - held)) > 0;) {
        held += (size_t)got;
        char *line = text;
        for (char *end; !found && (end = memchr(line, '\n', held)); line = end + 1) {
            *end = '\0';
            held -= (size_t)(end + 1 - line);
            char *dash = NULL;
            uintptr_t start = strtoull(line, &dash, 16);
            const char *path = strchr(line, '/');
            found = path && visit(start, strtoull(dash + 1, NULL, 16), path);
        }
        memmove(text, line, held);
    }
    close(fd);
    return found;
}
