/* Lists the real GPUs. It asks the driver alone, so it is quick, needs no context, and builds
 * without the toolkit. The driver applies CUDA_VISIBLE_DEVICES. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/parse.h"
#include "base/sizes.h"
#include "server/topology/survey.h"

/* Values of CUdevice_attribute and CUcomputemode, from the driver's ABI. */
enum { ATTRIBUTE_MULTIPROCESSORS = 16, ATTRIBUTE_COMPUTE_MODE = 20, ATTRIBUTE_DOUBLE_RATIO = 87 };
enum { MODE_PROHIBITED = 2, MODE_EXCLUSIVE_PROCESS = 3 };

/* Nominal single-precision flops per ns of one multiprocessor: 64 multiply-adds a cycle at 1.5 GHz,
 * which every model since Pascal reaches. gpu_describe assumes twice that for double precision
 * before it divides by the driver's ratio, since most models have twice the units, or tensor cores
 * for double precision. */
#define MULTIPROCESSOR_FLOPS 192.0

struct driver {
    int (*init)(unsigned flags);
    int (*error_text)(int error, const char **text);
    int (*version)(int *version);
    int (*count)(int *count);
    int (*get)(int *handle, int index);
    int (*name)(char *name, int bytes, int handle);
    int (*pci)(char *address, int bytes, int handle);
    int (*memory)(size_t *bytes, int handle);
    int (*attribute)(int *value, int attribute, int handle);
    int (*own_uuid)(unsigned char uuid[16], int handle);
    int (*card_uuid)(unsigned char uuid[16], int handle);
    int (*context_retain)(void **context, int handle);
};

/* In the order of the fields of struct driver. */
static const char *const entry_names[] = {"cuInit",
                                          "cuGetErrorString",
                                          "cuDriverGetVersion",
                                          "cuDeviceGetCount",
                                          "cuDeviceGet",
                                          "cuDeviceGetName",
                                          "cuDeviceGetPCIBusId",
                                          "cuDeviceTotalMem_v2",
                                          "cuDeviceGetAttribute",
                                          "cuDeviceGetUuid_v2",
                                          "cuDeviceGetUuid",
                                          "cuDevicePrimaryCtxRetain"};

enum { ENTRY_COUNT = sizeof entry_names / sizeof *entry_names };

static bool driver_load(struct driver *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    void *entries[ENTRY_COUNT];
    for (int i = 0; i < ENTRY_COUNT; i++) {
        entries[i] = library ? dlsym(library, entry_names[i]) : NULL;
        if (!entries[i])
            return false;
    }
    _Static_assert(sizeof entries == sizeof *driver, "one name for each field");
    memcpy(driver, entries, sizeof entries);
    return true;
}

static bool gpu_describe(const struct driver *driver, int index, struct gpu *gpu)
{
    int handle = 0;
    int mode = 0;
    int multiprocessors = 0;
    int double_ratio = 0;
    size_t bytes = 0;
    unsigned char own[16];
    unsigned char card[16];
    if (driver->get(&handle, index) || driver->own_uuid(own, handle) ||
        driver->card_uuid(card, handle) || driver->name(gpu->name, sizeof gpu->name, handle) ||
        driver->pci(gpu->pci, sizeof gpu->pci, handle) || driver->memory(&bytes, handle) ||
        driver->attribute(&mode, ATTRIBUTE_COMPUTE_MODE, handle) ||
        driver->attribute(&multiprocessors, ATTRIBUTE_MULTIPROCESSORS, handle) ||
        driver->attribute(&double_ratio, ATTRIBUTE_DOUBLE_RATIO, handle))
        return false;
    /* A MIG instance has a UUID of its own. */
    char *end = stpcpy(gpu->uuid, memcmp(own, card, sizeof own) == 0 ? "GPU-" : "MIG-");
    for (int i = 0; i < 16; i++)
        end += sprintf(end, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x", own[i]);
    text_lower(gpu->pci);
    gpu->index = index;
    gpu->memory_bytes = (int64_t)bytes;
    gpu->single_flops = MULTIPROCESSOR_FLOPS * multiprocessors;
    gpu->double_flops = 2 * gpu->single_flops / greater(double_ratio, 2);
    gpu->compute_mode = mode == MODE_PROHIBITED          ? COMPUTE_PROHIBITED
                        : mode == MODE_EXCLUSIVE_PROCESS ? COMPUTE_EXCLUSIVE
                                                         : COMPUTE_SHARED;
    return true;
}

void survey_cuda(struct survey *survey)
{
    struct driver driver;
    if (!driver_load(&driver)) {
        snprintf(survey->trouble, sizeof survey->trouble, "no NVIDIA driver: %s", dlerror());
        return;
    }
    int count = 0;
    int error = driver.init(0);
    if (error || (error = driver.count(&count))) {
        const char *text = "unknown error";
        driver.error_text(error, &text);
        snprintf(survey->trouble, sizeof survey->trouble, "the NVIDIA driver says: %s",
                 text ? text : "unknown error");
    }
    driver.version(&survey->driver_version);
    for (int i = 0; i < count && survey->count < MAX_GPUS; i++)
        survey->count += gpu_describe(&driver, i, &survey->gpus[survey->count]);
}

void survey_cuda_context_make(const struct gpu *gpu)
{
    struct driver driver;
    int handle = 0;
    if (driver_load(&driver) && driver.get(&handle, gpu->index) == 0)
        driver.context_retain(&(void *){NULL}, handle);
}
