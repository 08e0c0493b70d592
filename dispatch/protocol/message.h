/* The control messages, and the socket that carries them. A server's address is an abstract Unix
 * name made of the protocol version, the user, the GPU, its place and the scope. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "protocol/gpu.h"
#include "protocol/limits.h"
#include "protocol/wire.h"
#include "settings/settings.h"

enum message_kind {
    MESSAGE_ATTACH = 0x626d0001, /* answered by struct welcome */
    MESSAGE_STATUS,              /* answered by struct status */
    MESSAGE_STOP,                /* answered by the end of the connection */
    MESSAGE_SHARE,               /* with a memfd; answered by struct welcome */
    MESSAGE_FORGET,              /* not answered */
    MESSAGE_HOLD, /* not answered; the server is not idle until the connection ends */
};

enum { PROGRAM_NAME_BYTES = 16, MESSAGE_MAX_FDS = 2, STATUS_MAX_CLIENTS = 32 };

/* From a client. */
struct message {
    uint32_t kind;
    int32_t pid;
    int32_t threads; /* attach: the client's copy threads; 0 asks for the least staging */
    int32_t region;  /* share and forget: the region's index */
    int32_t scratch; /* share: the region has none of the program's data, and may get results */
    char program[PROGRAM_NAME_BYTES];
    uint32_t settings; /* attach: settings_hash_for_server */
};

/* The server's answer. REASON_STARTING only shows that it is alive: another welcome follows. With
 * REASON_NONE, the answer to an attach carries the channel's and the status page's memfds. */
struct welcome {
    int32_t reason;
    int32_t pid;
    int64_t staging_bytes;
    int64_t streams, gpu_memory_bytes, gpu_memory_percent,
        pinned_memory_bytes; /* the server's settings */
    struct limits limits;
};

struct totals {
    int64_t calls, upload_bytes, download_bytes;
    double flops;
};

struct client_status {
    int32_t pid;
    int32_t in_call;
    char program[PROGRAM_NAME_BYTES];
    int64_t device_bytes;
    struct totals totals;
};

struct status {
    int32_t pid;
    int32_t state; /* REASON_NONE while it serves, else why it does not */
    struct gpu gpu;
    struct rates rates;
    struct totals totals;
    int64_t uptime_ns, backlog_ns;
    int64_t streams;
    int64_t streams_used, most_kernels, most_solves, shared_solves; /* since it started */
    int64_t device_bytes, device_limit_bytes, pinned_bytes, pinned_limit_bytes, region_bytes;
    int64_t processes, channels, active;
    struct client_status clients[STATUS_MAX_CLIENTS]; /* those in a call come first */
};

_Static_assert(sizeof(struct message) == 40, "the wire format has changed");
_Static_assert(sizeof(struct welcome) == 112, "the wire format has changed");

/* A printf format, for WIRE_VERSION and address_user(). */
#define ADDRESS_PREFIX "blasmux/%d/%u/"

/* A place is one of the numbered addresses that a GPU's server may have. A server that is stopped
 * keeps its address, so its successor takes the next place. Clients look for the highest place that
 * is taken. */
enum { SERVER_PLACES = 4 };

struct address {
    struct sockaddr_un name;
    socklen_t length;
};

__attribute__((format(printf, 1, 2))) struct address address_make(const char *format, ...);

/* Returns the user id for addresses: the one outside our user namespace. Inside rootless containers
 * every user is 0, yet containers that share the host's network share its addresses. */
uid_t address_user(void);

struct address address_of_server(const char *uuid, int place, const char *scope);

/* Moves a descriptor above 2 and returns it, since a program may have closed a standard stream and
 * may still write to it. A failure is -1 with errno set, and an `fd` of -1 is passed through. */
int descriptor_raise(int fd);

/* A non-blocking socket, or -errno. */
int socket_make(void);
int socket_bind(int fd, struct address address);

/* Gives -EACCES if the other end is not this user's. */
int socket_connect(int fd, struct address address);
bool socket_peer_is_us(int fd);

/* Sends the message with `fd_count` descriptors. It neither blocks nor raises SIGPIPE. Returns 0 or
 * -errno. */
int message_send(int fd, const void *message, size_t bytes, const int *fds, int fd_count);

/* Waits for one message of exactly this size. Absent descriptors are -1; `fds` may be NULL.
 * Gives -ETIMEDOUT, -EPIPE at the end of the connection, or -EPROTO for another size. */
int message_receive(int fd, void *message, size_t bytes, int fds[MESSAGE_MAX_FDS],
                    int64_t timeout_ns);
