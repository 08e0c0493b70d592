/* Shares one survey among processes. The ranks of a job all ask for a survey at once, and the
 * driver serves them one by one, on cores that they need. So the first to bind a name surveys for
 * all who would get the same answer. */
#include "server/topology/survey_share.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "protocol/message.h"
#include "server/topology/job_cores.h"
#include "server/topology/topology.h"
#include "settings/settings.h"

/* The one who surveys may have been stopped. */
#define TIMEOUT_NS (5 * SECOND)
/* The driver shuts down with its last user, and a server that follows a survey would wait for that
 * and then for a second start. */
#define DRIVER_KEPT_NS SECOND

static uint64_t hash_add(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* Of all that a survey depends on: cores, variables, the cgroup's devices, and /dev. */
static uint64_t survey_inputs_hash(void)
{
    static const char *const prefixes[] = {"BLASMUX_", "CUDA_", "NVIDIA_", "HWLOC_", "LD_"};
    uint64_t hash = hash_add(1, job_cores(), sizeof(cpu_set_t));
    /* A sum, since shells and launchers reorder the variables. */
    for (char **entry = environ; *entry; entry++)
        for (int i = 0; i < LENGTH(prefixes); i++)
            if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0)
                hash += hash_add(1, *entry, strlen(*entry));
    FILE *cgroups = fopen("/proc/self/cgroup", "re");
    for (char line[256]; cgroups && fgets(line, sizeof line, cgroups);)
        hash = hash_add(hash, line, strlen(line));
    if (cgroups)
        fclose(cgroups);
    struct stat mounts = {0};
    stat("/proc/self/ns/mnt", &mounts);
    hash = hash_add(hash, &mounts.st_ino, sizeof mounts.st_ino);
    return hash_add(hash, settings_get()->scope, strlen(settings_get()->scope));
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
