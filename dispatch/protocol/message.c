/* Addresses, sockets, and messages with descriptors. */
#include "protocol/message.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* What the kernel shows for a user that our namespace cannot name. */
enum { OVERFLOW_UID = 65534 };

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(MESSAGE_MAX_FDS * sizeof(int))];
};

struct address address_make(const char *format, ...)
{
    struct address address = {.name.sun_family = AF_UNIX};
    char *path = address.name.sun_path + 1;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof address.name.sun_path - 1, format, arguments);
    va_end(arguments);
    address.length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(path));
    return address;
}

/* Sets *outside to the user's id outside our user namespace. A mapping to 0 is ignored: in nested
 * namespaces that is another container's root, which tells users apart less well than `inside`.
 * Returns false if the map exists but cannot be read. */
static bool user_translate(uid_t inside, uid_t *outside)
{
    char map[4096];
    int error = file_read("/proc/self/uid_map", map, sizeof map);
    *outside = inside;
    if (error)
        return error == -ENOENT;
    for (char *rest = map, *line, *next; (line = strsep(&rest, "\n"));) {
        unsigned long offset = inside - strtoul(line, &next, 10);
        unsigned long mapped = strtoul(next, &next, 10) + offset;
        if (offset < strtoul(next, NULL, 10) && mapped)
            *outside = (uid_t)mapped;
    }
    return true;
}

uid_t address_user(void)
{
    /* The inside id above the outside id, in one atomic word. A failure is not cached: reading the
     * map takes a descriptor, and so may fail now and work later. */
    static _Atomic uint64_t cached = UINT64_MAX;
    uint64_t pair = cached;
    uid_t inside = geteuid();
    uid_t outside = (uid_t)pair;
    if (pair >> 32 != inside && user_translate(inside, &outside))
        cached = (uint64_t)inside << 32 | outside;
    return outside;
}

struct address address_of_server(const char *uuid, int place, const char *scope)
{
    return address_make(ADDRESS_PREFIX "%d%s/%s", WIRE_VERSION, address_user(), place, uuid, scope);
}

int descriptor_raise(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int raised = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return raised;
}

int socket_make(void)
{
    int fd = descriptor_raise(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    return fd < 0 ? -errno : fd;
}

int socket_bind(int fd, struct address address)
{
    return bind(fd, (struct sockaddr *)&address.name, address.length) == 0 ? 0 : -errno;
}

bool socket_peer_is_us(int fd)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0)
        return false;
    return peer.uid == geteuid() && peer.uid != OVERFLOW_UID;
}

int socket_connect(int fd, struct address address)
{
    if (connect(fd, (struct sockaddr *)&address.name, address.length) != 0)
        return -errno;
    return socket_peer_is_us(fd) ? 0 : -EACCES;
}

int message_send(int fd, const void *message, size_t bytes, const int *fds, int fd_count)
{
    union control control = {.space = {0}};
    struct iovec part = {(void *)message, bytes};
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    if (fd_count) {
        size_t fd_bytes = (size_t)fd_count * sizeof(int);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(fd_bytes);
        control.header.cmsg_len = CMSG_LEN(fd_bytes);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), fds, fd_bytes);
    }
    return sendmsg(fd, &header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? -errno : 0;
}

static bool socket_await(int fd, int64_t timeout_ns)
{
    struct pollfd watched = {.fd = fd, .events = POLLIN};
    struct stopwatch stopwatch = stopwatch_start();
    do {
        if (poll(&watched, 1, timeout_ns ? 20 : 0) > 0)
            return true;
    } while (stopwatch_tick(&stopwatch, clock_now_ns()) < timeout_ns);
    return false;
}

int message_receive(int fd, void *message, size_t bytes, int fds[MESSAGE_MAX_FDS],
                    int64_t timeout_ns)
{
    int passed[MESSAGE_MAX_FDS] = {-1, -1};
    union control control = {.space = {0}};
    struct iovec part = {message, bytes};
    struct msghdr header = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    int error = -ETIMEDOUT;
    if (socket_await(fd, timeout_ns)) {
        ssize_t received = recvmsg(fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
        if (received >= 0 && header.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
            memcpy(passed, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
        bool whole = (size_t)received == bytes && !(header.msg_flags & MSG_TRUNC);
        error = received <= 0 ? -EPIPE : whole ? 0 : -EPROTO;
    }
    for (int i = 0; i < MESSAGE_MAX_FDS; i++) {
        if (passed[i] >= 0 && (error || !fds))
            close(passed[i]);
        if (fds)
            fds[i] = error ? -1 : descriptor_raise(passed[i]);
    }
    return error;
}
