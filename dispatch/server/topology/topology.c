/* Finds each GPU's NUMA node and nearby cores, and binds the server to those of its GPU. */
#include "server/topology/topology.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <hwloc/linux.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/parse.h"
#include "server/topology/job_cores.h"
#include "server/topology/survey.h"

/* The machine's topology, restricted to the job's cores. NULL if hwloc cannot read it. */
static hwloc_topology_t topology_load(void)
{
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    /* hwloc's x86 backend would move this thread to every core in turn, and adds nothing that the
     * server uses. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(topology) != 0) {
        hwloc_topology_destroy(topology);
        return NULL;
    }
    if (hwloc_topology_is_thissystem(topology)) {
        hwloc_cpuset_t own = hwloc_bitmap_alloc();
        hwloc_cpuset_from_glibc_sched_affinity(topology, own, job_cores(), sizeof(cpu_set_t));
        hwloc_topology_restrict(topology, own, 0);
        hwloc_bitmap_free(own);
    }
    return topology;
}

static void locality_find(hwloc_topology_t topology, const struct gpu *gpu, hwloc_cpuset_t near)
{
    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
    if (!gpu->simulated) {
        char path[64];
        snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpus", gpu->pci);
        if (hwloc_linux_read_path_as_cpumask(path, near) != 0 || hwloc_bitmap_iszero(near))
            hwloc_bitmap_copy(near, all);
        return;
    }
    hwloc_obj_t node =
        hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, (unsigned)gpu->numa_node);
    hwloc_bitmap_copy(near, node && settings_get()->sim.nodes ? node->cpuset : all);
}

static void gpu_place(hwloc_topology_t topology, struct gpu *gpu)
{
    hwloc_cpuset_t near = hwloc_bitmap_alloc();
    locality_find(topology, gpu, near);
    hwloc_bitmap_and(near, near, hwloc_topology_get_topology_cpuset(topology));
    hwloc_cpuset_to_glibc_sched_affinity(topology, near, &gpu->near, sizeof gpu->near);

    int nodes = 0;
    for (hwloc_obj_t node = NULL; (node = hwloc_get_next_obj_covering_cpuset_by_type(
                                       topology, near, HWLOC_OBJ_NUMANODE, node));) {
        gpu->numa_node = (int32_t)node->os_index;
        nodes++;
    }
    if (nodes != 1)
        gpu->numa_node = -1;

    for (hwloc_obj_t package = NULL; (package = hwloc_get_next_obj_covering_cpuset_by_type(
                                          topology, near, HWLOC_OBJ_PACKAGE, package));)
        hwloc_bitmap_or(near, near, package->cpuset);
    hwloc_cpuset_to_glibc_sched_affinity(topology, near, &gpu->package, sizeof gpu->package);
    hwloc_bitmap_free(near);
}

void topology_survey(struct survey *survey)
{
    memset(survey, 0, sizeof *survey);
    if (settings_get()->sim.gpus)
        survey_sim(survey);
    else
        survey_cuda(survey);
    hwloc_topology_t topology = topology_load();
    if (!topology)
        return;
    hwloc_cpuset_to_glibc_sched_affinity(topology, hwloc_topology_get_topology_cpuset(topology),
                                         &survey->machine, sizeof survey->machine);
    for (int i = 0; i < survey->count; i++)
        gpu_place(topology, &survey->gpus[i]);
    hwloc_topology_destroy(topology);
}

static bool gpu_is_listed(const struct gpu *gpu, const char *devices)
{
    char list[SETTING_TEXT_BYTES];
    char *rest = list;
    snprintf(list, sizeof list, "%s", devices);
    for (char *item; (item = strsep(&rest, ","));) {
        int64_t index = 0;
        if (parse_count(item, &index) ? index == gpu->index
                                      : strncasecmp(gpu->uuid, item, strlen(item)) == 0)
            return true;
    }
    return false;
}

void topology_select(struct survey *survey)
{
    const char *devices = settings_get()->devices;
    int kept = 0;
    for (int i = 0; i < survey->count; i++)
        if (gpu_is_listed(&survey->gpus[i], devices))
            memmove(&survey->gpus[kept++], &survey->gpus[i], sizeof(struct gpu));
    if (survey->count && !kept)
        snprintf(survey->trouble, sizeof survey->trouble,
                 "BLASMUX_DEVICE=%.80s names none of the %d visible GPUs", devices, survey->count);
    survey->count = kept;
}

bool topology_find(const char *name, struct gpu *gpu)
{
    static struct survey survey;
    topology_survey(&survey);
    if (!name)
        topology_select(&survey);
    for (int i = 0; i < survey.count; i++) {
        if (!name || gpu_is_listed(&survey.gpus[i], name)) {
            *gpu = survey.gpus[i];
            return true;
        }
    }
    if (survey.count)
        log_write(LOG_ERROR, "no visible GPU is called \"%s\"", name);
    else
        log_write(LOG_ERROR, "no GPU: %s", survey.trouble);
    return false;
}

void topology_bind(const struct gpu *gpu)
{
    hwloc_topology_t topology = CPU_COUNT(&gpu->near) ? topology_load() : NULL;
    if (!topology)
        return;
    hwloc_cpuset_t near = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(topology, near, &gpu->near, sizeof gpu->near);
    hwloc_set_cpubind(topology, near, HWLOC_CPUBIND_PROCESS);
    /* Without HWLOC_MEMBIND_STRICT, so that a full NUMA node does not end the server. */
    if (gpu->numa_node >= 0)
        hwloc_set_membind(topology, near, HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_THREAD);
    hwloc_bitmap_free(near);
    hwloc_topology_destroy(topology);
}
