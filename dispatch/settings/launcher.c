/* Reads the variables of Open MPI, Hydra and Slurm. An MPI launcher's variables take precedence
 * over Slurm's, since the launcher may itself run in a Slurm step. */
#include "settings/launcher.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/hash.h"
#include "base/parse.h"
#include "base/sizes.h"
#include "settings/environment.h"

/* The count in the first of these variables that holds one, or AUTO. */
static int64_t count_find(char *const *environment, const char *const *names)
{
    int64_t count = AUTO;
    for (; *names && count == AUTO; names++) {
        const char *value = environment_value(environment, *names);
        if (value)
            parse_count(value, &count);
    }
    return count;
}

#define COUNT(...) count_find(environment, (const char *[]){__VA_ARGS__, NULL})

/* Returns one node's count from a list of Slurm's, which writes 4,4,4,2 as "4(x3),2". Returns AUTO
 * past the list's end. */
static int64_t count_on_node(const char *list, int64_t node)
{
    while (list && node >= 0) {
        char *end = NULL;
        int64_t count = strtoll(list, &end, 10);
        int64_t nodes = strncmp(end, "(x", 2) == 0 ? strtoll(end + 2, NULL, 10) : 1;
        if (count <= 0 || count > INT32_MAX || nodes <= 0)
            break;
        if (node < nodes)
            return count;
        node -= nodes;
        list = strchr(list, ',');
        list = list ? list + 1 : NULL;
    }
    return AUTO;
}

static int64_t count_least(const char *list)
{
    int64_t least = count_on_node(list, 0);
    for (; list && (list = strchr(list, ',')); list++)
        least = min64(least, count_on_node(list + 1, 0));
    return least;
}

/* Adds the cores of the hexadecimal mask that ends just before `end`. */
static void mask_add(cpu_set_t *cores, const char *start, const char *end)
{
    for (size_t first = 0; end > start && isxdigit((unsigned char)*--end); first += 4) {
        long digit = strtol((char[]){*end, '\0'}, NULL, 16);
        for (size_t bit = 0; bit < 4; bit++)
            if (digit >> bit & 1)
                CPU_SET(first + bit, cores);
    }
}

/* The union of the cores that Slurm binds the step's tasks to. SLURM_CPU_BIND_LIST has a mask or a
 * core's number for each task. Other kinds of binding name NUMA nodes, and give an empty set. */
static cpu_set_t task_cores_read(char *const *environment)
{
    cpu_set_t cores = {{0}};
    const char *kind = environment_value(environment, "SLURM_CPU_BIND_TYPE");
    const char *item = environment_value(environment, "SLURM_CPU_BIND_LIST");
    while (kind && item && *item) {
        const char *end = strchrnul(item, ',');
        if (strstr(kind, "mask_cpu"))
            mask_add(&cores, item, end);
        else if (strstr(kind, "map_cpu"))
            CPU_SET(strtoul(item, NULL, strncmp(item, "0x", 2) == 0 ? 16 : 10), &cores);
        item = end + (*end == ',');
    }
    return cores;
}

struct launcher launcher_read(char *const *environment)
{
    static const char *const launch_variables[] = {"PMIX_NAMESPACE", "OMPI_MCA_orte_hnp_uri",
                                                   "PMI_KVSNAME",    "I_MPI_HYDRA_UUID",
                                                   "SLURM_JOB_ID",   "SLURM_STEP_ID"};
    struct launcher job = {
        .rank = COUNT("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"),
        .ranks = COUNT("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"),
        .local_ranks = COUNT("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"),
        .nodes = COUNT("OMPI_MCA_orte_num_nodes"),
        .proxy_fd = COUNT("PMI_FD"),
        .task_pid = COUNT("SLURM_TASK_PID"),
        .job_cpus = count_least(environment_value(environment, "SLURM_JOB_CPUS_PER_NODE")),
        .step_cpus = COUNT("SLURM_CPUS_ON_NODE"),
        .task_cores = task_cores_read(environment)};
    /* Slurm's counts are used only if the step has one task for each rank. Otherwise its tasks are
     * a launcher's daemons. */
    if (job.local_ranks == AUTO && job.ranks == COUNT("SLURM_STEP_NUM_TASKS")) {
        job.local_ranks = count_on_node(environment_value(environment, "SLURM_STEP_TASKS_PER_NODE"),
                                        COUNT("SLURM_NODEID"));
        job.nodes = COUNT("SLURM_STEP_NUM_NODES");
    }
    /* Open MPI sets OMPI_MCA_ess=singleton in a program that runs without a launcher, and gives it
     * a rank too. */
    const char *start = environment_value(environment, "OMPI_MCA_ess");
    if (job.ranks == AUTO && start && strcmp(start, "singleton") == 0)
        job.ranks = 1;
    job.is_unknown = job.ranks == AUTO && COUNT("PMIX_RANK", "PMI_RANK", "PMI_ID", "ALPS_APP_PE",
                                                "PALS_RANKID", "FLUX_TASK_RANK") != AUTO;
    for (int i = 0; i < LENGTH(launch_variables); i++)
        job.identity =
            hash_text(job.identity, environment_entry(environment, "", launch_variables[i]));
    return job;
}

/* PMI_FD is a socket to Hydra's proxy on this node. The proxy's --control-port is the address of
 * the job's mpiexec, which is the same on all nodes. */
void launcher_identify(struct launcher *job)
{
    struct ucred proxy;
    socklen_t length = sizeof proxy;
    if (getsockopt((int)job->proxy_fd, SOL_SOCKET, SO_PEERCRED, &proxy, &length) != 0)
        return;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/cmdline", proxy.pid);
    FILE *words = fopen(path, "re");
    if (!words)
        return;
    char *word = NULL;
    size_t bytes = 0;
    for (bool is_address = false; getdelim(&word, &bytes, '\0', words) > 0;) {
        if (is_address)
            job->identity = hash_text(job->identity, word);
        is_address = strcmp(word, "--control-port") == 0;
    }
    free(word);
    fclose(words);
}
