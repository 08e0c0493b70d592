/* Loads blasmux's two CUDA modules, each with NVIDIA's library from the first place that suits. */
#pragma once

#include "protocol/library_fact.h"
#include "server/device/modules.h"

/* Called once, after places_anchor. Logs the cause if it returns NULL. */
const struct device *libraries_device_load(void);

/* A solver_loader, for after the device is loaded. */
const struct solver_module *libraries_solver_load(char *trouble, size_t bytes);

/* What the last search for a library came to: the outcome, and then the places tried in vain. */
struct search_record {
    struct library_fact outcome;
    struct library_fact *misses;
    int miss_count;
};

const struct search_record *libraries_record(enum cuda_library library);
