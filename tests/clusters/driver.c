/* A stand-in for NVIDIA's libcuda.so.1. If SAY_CONNECTIONS is set, it prints the value of
 * CUDA_DEVICE_MAX_CONNECTIONS that the real driver would see when it is loaded. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void connections_say(void)
{
    const char *count = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    if (getenv("SAY_CONNECTIONS"))
        fprintf(stderr, "connections: %s\n", count ? count : "default");
}
