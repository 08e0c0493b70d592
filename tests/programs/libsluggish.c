/* When preloaded, the process takes half a second over the first connection that it accepts, as on
 * a node that is overloaded. */
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((visibility("default"))) int accept4(int fd, void *address, void *length, int flags);

int accept4(int fd, void *address, void *length, int flags)
{
    static bool has_slept;
    if (!has_slept)
        usleep(500000);
    has_slept = true;
    return (int)syscall(SYS_accept4, fd, address, length, flags);
}
