/* Counts the cores that may copy for a process. A process's share is the cores it is bound to,
 * divided among all who are bound there too. */
#include "client/copy/cores.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "client/host/cgroup.h"
#include "client/host/memory.h"
#include "settings/settings.h"

/* More threads than these add nothing: memory bandwidth is the limit by then. */
enum { USEFUL_THREADS = 16, USEFUL_BORROWED = 8 };

/* Caps `cores` at the cgroup's CPU quota: a container may see every core but have the time of
 * few. */
static int64_t within_quota(int64_t cores)
{
    static _Atomic int64_t quota;
    if (!quota)
        quota = cgroup_cores("");
    return min64(cores, quota);
}

/* Returns how many callers compete for the node's cores: the most of the job's local ranks, the
 * server's client processes and its recently active channels. */
static int64_t users_count(const struct status_page *status_page)
{
    int64_t users = max64(settings_get()->job.local_ranks, 1);
    return status_page ? max64(users, max64(status_page->processes, status_page->crowd)) : users;
}

/* Assumes that the `users` are spread evenly over `machine`, each bound to as many cores as
 * `bound`. */
static int64_t share_of(const cpu_set_t *bound, const cpu_set_t *machine, int64_t users)
{
    const struct settings *settings = settings_get();
    if (settings->threads != AUTO)
        return settings->threads;
    int64_t own = max64(CPU_COUNT(bound), 1);
    int64_t all = max64(CPU_COUNT(machine), own);
    int64_t share = min64(own / divide_up(users * own, all), within_quota(INT32_MAX) / users);
    all = within_quota(all);
    /* The server and its driver need cores too. */
    return clamp64(share == all ? share - min64(all / 5, 2) : share, 1, USEFUL_THREADS);
}

int cores_share(const struct status_page *status_page, const cpu_set_t *machine)
{
    cpu_set_t bound = {{0}};
    sched_getaffinity(0, sizeof bound, &bound);
    return (int)share_of(&bound, machine, users_count(status_page));
}

static int64_t online_count(void)
{
    static _Atomic int64_t online;
    if (!online)
        online = sysconf(_SC_NPROCESSORS_ONLN);
    return online;
}

int cores_packed_ranks(const cpu_set_t *machine)
{
    const struct launcher *job = &settings_get()->job;
    if (job->local_ranks < 2)
        return 0;
    int64_t cores = CPU_COUNT(machine);
    /* Before the GPU survey has filled in `machine`, guess what it will find. */
    if (!cores)
        cores =
            job->step_cpus > 0 && job->job_cpus < online_count() ? job->step_cpus : online_count();
    return job->local_ranks >= within_quota(cores) ? (int)job->local_ranks : 0;
}

/* Returns how many processors are idle at this moment, from /proc/loadavg's count of runnable
 * threads. */
static int64_t idle_count(void)
{
    char text[128];
    file_read("/proc/loadavg", text, sizeof text);
    const char *field = text;
    for (int spaces = 0; *field && spaces < 3; field++)
        spaces += *field == ' ';
    return *text ? online_count() - strtol(field, NULL, 10) : 0;
}

struct cores cores_choose(const struct status_page *status_page, const cpu_set_t *machine,
                          int awake, int64_t most)
{
    const struct settings *settings = settings_get();
    struct cores cores = {.own = 1};
    if (host_address_space_is_tight() && settings->threads == AUTO)
        return cores;
    cpu_set_t bound = {{0}};
    sched_getaffinity(0, sizeof bound, &bound);
    int64_t users = users_count(status_page);
    int64_t share = min64(share_of(&bound, machine, users), most);
    cores.own = (int)clamp64(CPU_COUNT(&bound), 1, share);

    CPU_OR(&cores.borrowable, machine, &bound);
    CPU_XOR(&cores.borrowable, &cores.borrowable, &bound);
    int64_t wanted = (settings->threads == AUTO ? min64(USEFUL_BORROWED, most) : share) - cores.own;
    int64_t unclaimed = (within_quota(CPU_COUNT(machine)) - 1 - users * CPU_COUNT(&bound)) / users;
    /* Counting idle cores costs more than a call with work for only a few threads could gain. */
    if (settings->borrow_cores && wanted > 0 && unclaimed > 0 && most > USEFUL_BORROWED)
        cores.borrowed =
            (int)clamp64(idle_count() + awake - cores.own, 0, min64(wanted, unclaimed));
    /* BLASMUX_THREADS is always met, on the caller's own cores if need be. */
    if (settings->threads != AUTO)
        cores.own = (int)share - cores.borrowed;
    return cores;
}
