/* Lists the simulated GPUs, and reads CUDA_VISIBLE_DEVICES as the driver does. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/parse.h"
#include "server/topology/survey.h"

/* Nominal flops per ns. A simulated GPU without a set rate claims that of a fast card. */
static double flops_of(int64_t mflops)
{
    return mflops ? (double)mflops / 1e3 : 25000;
}

static struct gpu gpu_simulate(const struct sim_settings *sim, int number)
{
    struct gpu gpu = {.name = "Simulated GPU",
                      .simulated = true,
                      .memory_bytes = sim->memory_bytes,
                      .single_flops = flops_of(sim->f32_mflops),
                      .double_flops = flops_of(sim->f64_mflops),
                      .numa_node = (int32_t)(number * sim->nodes / sim->gpus),
                      .compute_mode = sim->prohibited  ? COMPUTE_PROHIBITED
                                      : sim->exclusive ? COMPUTE_EXCLUSIVE
                                                       : COMPUTE_SHARED};
    snprintf(gpu.uuid, sizeof gpu.uuid, "GPU-%02d-sim-%s", number, sim->machine);
    snprintf(gpu.pci, sizeof gpu.pci, "0000:%02x:00.0", (unsigned char)(16 + number));
    return gpu;
}

/* The number of the GPU that an index or a unique UUID prefix names, or -1. MIG- may stand for
 * GPU-. */
static int gpu_named(const struct sim_settings *sim, const char *name)
{
    int64_t number = -1;
    if (parse_count(name, &number))
        return number < sim->gpus ? (int)number : -1;
    if (strncasecmp(name, "GPU-", 4) != 0 && strncasecmp(name, "MIG-", 4) != 0)
        return -1;
    int matches = 0;
    for (int i = 0; i < sim->gpus; i++) {
        struct gpu gpu = gpu_simulate(sim, i);
        if (strncasecmp(gpu.uuid + 4, name + 4, strlen(name + 4)) == 0) {
            number = i;
            matches++;
        }
    }
    return matches == 1 ? (int)number : -1;
}

void survey_sim(struct survey *survey)
{
    const struct settings *settings = settings_get();
    char list[SETTING_TEXT_BYTES];
    char *rest = list;
    snprintf(list, sizeof list, "%s", settings->visible_devices ? settings->visible_devices : "");
    uint64_t seen = 0;
    while (survey->count < settings->sim.gpus && rest) {
        int number = survey->count;
        if (settings->visible_devices)
            number = gpu_named(&settings->sim, text_trim(strsep(&rest, ",")));
        /* The first entry that names no further GPU ends the list. */
        if (number < 0 || (seen >> number & 1))
            break;
        seen |= UINT64_C(1) << number;
        survey->gpus[survey->count] = gpu_simulate(&settings->sim, number);
        survey->gpus[survey->count].index = survey->count;
        survey->count++;
    }
    snprintf(survey->trouble, sizeof survey->trouble, "%s",
             survey->count ? "" : "CUDA_VISIBLE_DEVICES hides every GPU");
}
