/* blasmux topo: prints the list of GPUs that the library would get, and which of them each core
 * would use. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "client/connect/gpus.h"

/* The set as a new string, such as "0-3,8". */
static char *set_text(const cpu_set_t *set)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = allocated(open_memstream(&text, &bytes));
    for (size_t first = 0; first < CPU_SETSIZE; first++) {
        if (!CPU_ISSET(first, set))
            continue;
        size_t last = first;
        while (CPU_ISSET(last + 1, set))
            last++;
        fprintf(out, "%s%zu", ftell(out) ? "," : "", first);
        if (last > first)
            fprintf(out, "-%zu", last);
        first = last;
    }
    fclose(out);
    return text;
}

static void set_add(struct table *table, const char *key, const char *heading, const cpu_set_t *set)
{
    char *text = set_text(set);
    table_text(table, key, heading, text);
    free(text);
}

static void gpu_add(struct table *table, const struct gpu *gpu)
{
    static const char *const modes[] = {"shared", "exclusive", "prohibited"};
    table_number(table, "index", "GPU", UNIT_COUNT, gpu->index);
    table_text(table, "uuid", "UUID", gpu->uuid);
    table_text(table, "name", "NAME", gpu->name);
    table_text(table, "pci", "PCI", gpu->pci);
    table_number(table, "memory_bytes", "MEMORY", UNIT_BYTES, (double)gpu->memory_bytes);
    table_text(table, "compute_mode", "MODE", modes[gpu->compute_mode]);
    table_number(table, "numa_node", "NUMA", UNIT_COUNT, gpu->numa_node);
    set_add(table, "cores", "CORES", &gpu->near);
    table_end_row(table);
}

static uint64_t core_candidates(size_t core)
{
    cpu_set_t alone = {{0}};
    CPU_SET(core, &alone);
    enum reason why = REASON_NONE;
    return gpus_candidates(&alone, 0, &why);
}

/* Adds one row for each group of cores that have the same candidate GPUs. */
static void cores_add(struct table *table, const struct survey *survey)
{
    cpu_set_t left = survey->machine;
    for (size_t first = 0; first < CPU_SETSIZE; first++) {
        if (!CPU_ISSET(first, &left))
            continue;
        uint64_t candidates = core_candidates(first);
        cpu_set_t cores = {{0}};
        cpu_set_t indexes = {{0}};
        for (size_t core = first; core < CPU_SETSIZE; core++)
            if (CPU_ISSET(core, &left) && core_candidates(core) == candidates)
                CPU_SET(core, &cores);
        CPU_XOR(&left, &left, &cores);
        for (int gpu = 0; gpu < survey->count; gpu++)
            if (candidates >> gpu & 1)
                CPU_SET((size_t)survey->gpus[gpu].index, &indexes);
        set_add(table, "cores", "CORES", &cores);
        set_add(table, "gpus", "GET GPU (IN TURN, IF SEVERAL)", &indexes);
        table_end_row(table);
    }
}

int command_topo(const struct options *options)
{
    if (gpus_survey(environ) != REASON_NONE)
        return EXIT_PROBLEM;
    const struct survey *survey = gpus_known();
    struct table gpus = {0};
    struct table cores = {0};
    for (int i = 0; i < survey->count; i++)
        gpu_add(&gpus, &survey->gpus[i]);
    if (options->json || survey->count)
        cores_add(&cores, survey);
    if (options->json) {
        putchar('{');
        table_print_json(&gpus, "gpus");
        fputs(", ", stdout);
        table_print_json(&cores, "cores");
        fputs(", \"trouble\": ", stdout);
        json_string(stdout, survey->trouble);
        puts("}");
    } else if (survey->count) {
        table_print(&gpus);
        putchar('\n');
        table_print(&cores);
    } else {
        printf("No GPU, so every core uses the CPU library: %s\n", survey->trouble);
    }
    return 0;
}
