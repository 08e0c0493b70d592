/* Sends a region's memfd to a server, the first time that a call on a connection uses the region.
 */
#include <errno.h>

#include "client/connect/region.h"
#include "client/connect/region_table.h"
#include "protocol/message.h"

/* Records the server's answer in connection->regions[index]. A refusal is not a fault. */
static enum reason region_send(struct connection *connection, int index,
                               const struct client_region *region)
{
    connection->regions[index] = REGION_REFUSED;
    if (!kept_fd_is_ours(&region->file))
        return REASON_NONE;
    struct message message = {MESSAGE_SHARE, .region = index, .scratch = region->scratch};
    struct welcome answer;
    /* The server pins the region before it answers, and is allowed 4 ns a byte for that. */
    int64_t timeout_ns = settings_get()->timeout_ns + 4 * (int64_t)region->bytes;
    int error = kept_fd_is_ours(&connection->socket) ? 0 : -EBADF;
    error =
        error ? error
              : message_send(connection->socket.fd, &message, sizeof message, &region->file.fd, 1);
    error = error
                ? error
                : message_receive(connection->socket.fd, &answer, sizeof answer, NULL, timeout_ns);
    if (error)
        return error == -ETIMEDOUT ? REASON_TIMEOUT : REASON_SERVER_DIED;
    if (answer.reason == REASON_NONE)
        connection->regions[index] = REGION_ACCEPTED;
    return REASON_NONE;
}

enum reason region_use(struct connection *connection, const char *start, int64_t bytes,
                       struct region_use *use)
{
    struct client_region region;
    int index = region_table_find(start, (size_t)bytes, &region);
    *use = (struct region_use){REGION_STAGING};
    if (index == REGION_STAGING || region.is_private)
        return REASON_NONE;
    enum reason fault =
        connection->regions[index] ? REASON_NONE : region_send(connection, index, &region);
    if (connection->regions[index] == REGION_ACCEPTED)
        *use = (struct region_use){index, region.base};
    return fault;
}
