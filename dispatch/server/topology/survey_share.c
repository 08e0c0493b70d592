/* Shares one survey among processes. The ranks of a job all ask for a survey at once, and the
 * driver would serve them one by one, on cores that they need. So the first process to bind an
 * address that is named by survey_inputs_hash leads: it surveys, and sends the result to the
 * others. */
#include "server/topology/survey_share.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "protocol/message.h"
#include "server/topology/job_cores.h"
#include "server/topology/topology.h"
#include "settings/settings.h"

/* How long a follower waits before it surveys for itself, since the leader may have been
 * stopped. */
#define TIMEOUT_NS (5 * SECOND)
/* How long the process stays after a survey. The driver shuts down with its last user, and a server
 * that starts next would wait for that shutdown and then for a second start. */
#define DRIVER_KEPT_NS SECOND

/* A hash of all that a survey depends on: the cores, the variables, the cgroup (which limits
 * devices), the mount namespace (which decides /dev) and the scope. */
static uint64_t survey_inputs_hash(void)
{
    static const char *const prefixes[] = {"BLASMUX_", "CUDA_", "NVIDIA_", "HWLOC_", "LD_"};
    uint64_t hash = hash_bytes(HASH_START, job_cores(), sizeof(cpu_set_t));
    /* The variables' hashes are summed, since shells and launchers reorder them. */
    for (char **entry = environ; *entry; entry++)
        for (int i = 0; i < LENGTH(prefixes); i++)
            if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0)
                hash += hash_text(HASH_START, *entry);
    FILE *cgroups = fopen("/proc/self/cgroup", "re");
    for (char line[256]; cgroups && fgets(line, sizeof line, cgroups);)
        hash = hash_text(hash, line);
    if (cgroups)
        fclose(cgroups);
    struct stat mounts = {0};
    stat("/proc/self/ns/mnt", &mounts);
    hash = hash_bytes(hash, &mounts.st_ino, sizeof mounts.st_ino);
    return hash_text(hash, settings_get()->scope);
}

static void followers_answer(int listener, const struct survey *survey)
{
    for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(fd))
        if (socket_peer_is_us(fd))
            message_send(fd, survey, sizeof *survey, NULL, 0);
}

int survey_serve(bool stays)
{
    static struct survey survey;
    struct address address = address_make("blasmux-survey/%d/%u/%016" PRIx64, WIRE_VERSION,
                                          address_user(), survey_inputs_hash());
    int fd = socket_make();
    bool leads = socket_bind(fd, address) == 0 && listen(fd, SOMAXCONN) == 0;
    bool surveys = leads || socket_connect(fd, address) != 0 ||
                   message_receive(fd, &survey, sizeof survey, NULL, TIMEOUT_NS) != 0;
    if (surveys) {
        topology_survey(&survey);
        topology_select(&survey);
    }
    log_write(LOG_DEBUG, surveys ? "the GPUs were listed" : "another process had listed the GPUs");
    int error = log_put(STDOUT_FILENO, (const char *)&survey, sizeof survey);
    struct pollfd watched[] = {{fd, POLLIN}, {STDOUT_FILENO, POLLRDHUP}};
    do
        followers_answer(fd, &survey);
    while (leads && stays && survey.count && poll(watched, LENGTH(watched), -1) > 0 &&
           !watched[1].revents);
    close(fd);
    if (surveys && !stays && !settings_get()->sim.gpus && survey.count)
        clock_nap(DRIVER_KEPT_NS);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
