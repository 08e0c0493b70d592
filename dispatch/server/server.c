/* The server's shared state, and the lock and wake-up through which its threads cooperate. */
#include "server/server.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct server server = {.lock = PTHREAD_MUTEX_INITIALIZER, .state = REASON_STARTING};
const struct device *device;

void server_lock(void)
{
    server.lock_wanted++;
    pthread_mutex_lock(&server.lock);
    server.lock_wanted--;
}

void server_unlock(void)
{
    pthread_mutex_unlock(&server.lock);
}

void server_wake_listener(void)
{
    eventfd_write(server.listener_wakeup, 1);
}

/* _exit, not exit: CUDA's exit handlers would wait for a hung device. */
void server_abandon(enum reason reason)
{
    server.status_page->closed = reason;
    _exit(EXIT_FAILURE);
}
