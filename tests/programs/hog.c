/* hog MIB: takes all but that much of the first GPU's free memory, prints "held", and waits to be
 * killed. It opens the driver at run time, so that building it takes no CUDA. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

union driver_function {
    void *address;
    int (*init)(unsigned flags);
    int (*context_retain)(void **context, int device);
    int (*context_set)(void *context);
    int (*memory_ask)(size_t *free_bytes, size_t *total_bytes);
    int (*allocate)(uint64_t *address, size_t bytes);
};

static void *driver;

static union driver_function driver_find(const char *name)
{
    return (union driver_function){dlsym(driver, name)};
}

int main(int argc, char **argv)
{
    void *context = NULL;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (argc != 2 || !driver || driver_find("cuInit").init(0) ||
        driver_find("cuDevicePrimaryCtxRetain").context_retain(&context, 0) ||
        driver_find("cuCtxSetCurrent").context_set(context))
        return 2;
    const size_t left_bytes = strtoul(argv[1], NULL, 10) << 20;
    for (size_t bytes = (size_t)1 << 36; bytes >= 2 << 20;) {
        size_t free_bytes = 0;
        size_t total_bytes = 0;
        uint64_t address = 0;
        if (driver_find("cuMemGetInfo_v2").memory_ask(&free_bytes, &total_bytes))
            return 2;
        if (free_bytes < left_bytes + bytes ||
            driver_find("cuMemAlloc_v2").allocate(&address, bytes))
            bytes /= 2;
    }
    dprintf(STDOUT_FILENO, "held\n");
    pause();
    return 0;
}
