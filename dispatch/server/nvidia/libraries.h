/* Loads blasmux's two CUDA modules, each with NVIDIA's library from the first place that suits. */
#pragma once

#include "protocol/library_fact.h"
#include "server/device/modules.h"

/* Loads the CUDA module with cuBLAS, and returns its table. Call it once, after places_init. It
 * logs the cause if it returns NULL. */
const struct device *libraries_device_load(void);

/* A solver_loader: loads the cuSOLVER module, once libraries_device_load has succeeded. If it
 * returns NULL, it writes the cause to `trouble`. */
const struct solver_module *libraries_solver_load(char *trouble, size_t bytes);

/* The result of the last search for a library: its outcome, and the places that were tried in
 * vain. */
struct search_record {
    struct library_fact outcome;
    struct library_fact *misses;
    int miss_count;
};

const struct search_record *libraries_record(enum cuda_library library);
