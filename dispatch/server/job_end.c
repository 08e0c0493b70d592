/* A thread polls until the Slurm task has gone and no client is left, since the job's other tasks
 * may still use the server. It then sends the server SIGTERM. */
#include "server/job_end.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/server.h"

#define POLL_NS (500 * MILLISECOND)

/* The Slurm task's directory in /proc. Unlike a pid, the descriptor cannot come to mean a later
 * process. */
static int task_fd = -1;

static bool server_is_wanted(void)
{
    if (faccessat(task_fd, "stat", F_OK, 0) == 0)
        return true;
    server_lock();
    bool wanted = server.client_count || server.state == REASON_STARTING;
    server_unlock();
    return wanted;
}

static void *watch_run(void *unused)
{
    pthread_setname_np(pthread_self(), "job end");
    /* Two polls in a row must find the server unwanted, so that clients that waited for its start
     * have time to attach. */
    for (int unwanted = 0; unwanted < 2; unwanted = server_is_wanted() ? 0 : unwanted + 1)
        clock_nap(POLL_NS);
    log_write(LOG_INFO, "the Slurm task that started this server has ended");
    kill(getpid(), SIGTERM);
    return unused;
}

int job_end_watch(bool by_hand)
{
    int64_t pid = server.settings->job.task_pid;
    if (pid == AUTO)
        return 0;
    char path[32];
    snprintf(path, sizeof path, "/proc/%" PRId64, pid);
    task_fd = open(path, O_PATH | O_CLOEXEC);
    /* A shell can keep the variables of a job that is long over. */
    if (task_fd < 0 && by_hand)
        return 0;
    pthread_t thread;
    int error = pthread_create(&thread, NULL, watch_run, NULL);
    return error ? -error : -pthread_detach(thread);
}
