/* A job's cores are its cpuset, unless that has more than Slurm gave the job. Slurm then binds by
 * affinity alone, and only the bindings of its tasks tell which cores are the job's. */
#include "server/topology/job_cores.h"

#include <signal.h>
#include <string.h>

#include "settings/settings.h"

static cpu_set_t cores;

/* The union of the cores that Slurm's variables list and the affinity of its task. That task may be
 * an MPI launcher, which is bound to all the cores that it divides among its ranks. */
static cpu_set_t slurm_cores(const struct launcher *job)
{
    cpu_set_t known = {{0}};
    if (job->task_pid > 0 && kill((pid_t)job->task_pid, 0) == 0)
        sched_getaffinity((pid_t)job->task_pid, sizeof known, &known);
    CPU_OR(&known, &known, &job->task_cores);
    return known;
}

void job_cores_enter(void)
{
    const struct launcher *job = &settings_get()->job;
    cpu_set_t given = slurm_cores(job);
    /* Ask for every core. The kernel intersects the mask with the cpuset. */
    memset(&cores, 0xff, sizeof cores);
    sched_setaffinity(0, sizeof cores, &cores);
    sched_getaffinity(0, sizeof cores, &cores);
    if (job->job_cpus != AUTO && job->job_cpus < CPU_COUNT(&cores) &&
        sched_setaffinity(0, sizeof given, &given) == 0)
        sched_getaffinity(0, sizeof cores, &cores);
}

const cpu_set_t *job_cores(void)
{
    return &cores;
}
