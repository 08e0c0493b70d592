/* Has the soname of Julia's runtime, and like it finds a routine by dlsym in a library that it has
 * opened. It returns 0 if its result is right. */
#include <dlfcn.h>
#include <stddef.h>

#include "tests/hosts/conventions.h"

__attribute__((visibility("default"))) int plugin_large(void);

enum { ORDER = 48 };

int plugin_large(void)
{
    static double a[ORDER * ORDER] = {3};
    static double c[ORDER * ORDER];
    const integer order = ORDER;
    __typeof__(dgemm_) *gemm = NULL;
    *(void **)&gemm = dlsym(dlopen("libown-plain.so", RTLD_NOW), "dgemm_");
    gemm("N", "N", &order, &order, &order, &(double){1}, a, &order, a, &order, &(double){0}, c,
         &order);
    return c[0] != 9;
}
