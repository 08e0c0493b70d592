/* A job of IDENTITY_FORKED inherits an anonymous shared mapping. Any other job uses segment.h. */
#include "client/job/shared.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/job/identity.h"
#include "client/job/segment.h"
#include "protocol/wire.h"

static struct job_shared *own;

/* The id includes WIRE_VERSION, since another release may lay the memory out differently. */
static struct job_shared *job_attach(uint64_t id)
{
    return segment_attach(id + WIRE_VERSION, sizeof(struct job_shared));
}

static void own_attach(void)
{
    int saved_errno = errno;
    struct job_identity identity = job_identify();
    if (identity.kind == IDENTITY_FORKED) {
        void *memory = mmap(NULL, sizeof *own, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        own = memory == MAP_FAILED ? NULL : memory;
    } else {
        own = job_attach(identity.id);
    }
    int64_t rank = launcher_read(environ).rank;
    if (own && rank >= 0 && rank < JOB_MAX_RANKS &&
        !atomic_exchange(&own->has_attached[rank], true))
        own->ranks_attached++;
    errno = saved_errno;
}

struct job_shared *job_shared_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, own_attach);
    return own;
}

static void fork_prepare(void)
{
    job_shared_get();
}

/* A rank attaches when the library is loaded. By its first call the other ranks might have ended,
 * and the table would have been freed with them. */
__attribute__((constructor)) static void job_join(void)
{
    pthread_atfork(fork_prepare, NULL, NULL);
    if (launcher_read(environ).ranks > 1)
        job_shared_get();
}

void job_shared_hold(const char *name)
{
    struct job_shared *job = name ? job_attach(job_id_of(name)) : job_shared_get();
    if (job)
        job->is_under_run = true;
}

bool job_shared_reaches_all(const struct job_shared *job)
{
    int64_t ranks = settings_get()->job.ranks;
    return ranks <= 1 || job->ranks_attached >= ranks;
}

int job_shared_list_gpu(struct job_shared *job, const struct gpu *gpu)
{
    int count = (int)min64(job->gpus_reserved, JOB_MAX_GPUS);
    for (int index = 0; index < count; index++)
        if (job->is_listed[index] && strcmp(job->gpus[index].uuid, gpu->uuid) == 0)
            return index;
    /* Two processes that add one GPU at once list it twice, which does no harm. */
    int index = count < JOB_MAX_GPUS ? job->gpus_reserved++ : count;
    if (index >= JOB_MAX_GPUS)
        return -1;
    job->gpus[index] = *gpu;
    job->is_listed[index] = true;
    return index;
}
