/* Identifies the job by BLASMUX_JOB, else by the launcher's variables, else by this process. */
#include "client/job/identity.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/sizes.h"
#include "client/host/memory.h"
#include "settings/settings.h"

static struct job_identity identity;
static uint64_t node_hash; /* keeps simulated nodes apart */
static bool is_on_one_node;

static void identity_find(void)
{
    static struct settings now;
    settings_parse(&now, environ, true);
    node_hash = hash_text(0, now.sim.machine);
    if (*now.job_name) {
        identity = (struct job_identity){IDENTITY_NAMED, hash_text(node_hash, now.job_name)};
    } else if (now.job.ranks > 1) {
        launcher_identify(&now.job);
        identity = (struct job_identity){IDENTITY_LAUNCHED, now.job.identity ^ node_hash};
    } else {
        /* Children of a later fork inherit the id. The time tells apart two processes that get the
         * same pid. */
        identity = (struct job_identity){IDENTITY_FORKED,
                                         (uint64_t)clock_now_ns() << 22 | (uint64_t)getpid()};
    }
}

struct job_identity job_identify(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identity_find);
    return identity;
}

uint64_t job_id_of(const char *name)
{
    job_identify();
    return hash_text(node_hash, name);
}

static bool mapping_is_mpi(uintptr_t start, uintptr_t end, const char *path)
{
    (void)start;
    (void)end;
    return strncmp(basename(path), "libmpi", strlen("libmpi")) == 0;
}

static void one_node_find(void)
{
    const struct launcher *job = &settings_get()->job;
    if (job->ranks == AUTO)
        is_on_one_node = !job->is_unknown && !host_find_mapping(mapping_is_mpi);
    else
        is_on_one_node = job->ranks == 1 || job->ranks == job->local_ranks;
}

bool job_is_on_one_node(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, one_node_find);
    return is_on_one_node;
}

int job_ranks_per_gpu(void)
{
    const struct launcher *job = &settings_get()->job;
    if (job->ranks == AUTO)
        return job->is_unknown ? MOST_RANKS_PER_GPU : 1;
    return (int)clamp64(divide_up(job->ranks, max64(job->nodes, 1)), 1, MOST_RANKS_PER_GPU);
}
