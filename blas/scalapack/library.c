/* Looks where the dynamic linker would, and then in libraries that were loaded privately, as
 * Python's are. A library that we keep an address in is never unloaded. */
#include "blas/scalapack/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* ISO C has no cast between these two; POSIX promises that they look alike. */
union symbol {
    void *address;
    cpu_function function;
};

struct nth_object {
    int left;
    char path[PATH_MAX];
};

/* The path is copied out, since dlopen inside dl_iterate_phdr could deadlock. */
static int object_count_down(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct nth_object *nth = data;
    if (nth->left-- > 0)
        return 0;
    snprintf(nth->path, sizeof nth->path, "%s", object->dlpi_name);
    return 1;
}

static const char *path_holding(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) ? info.dli_fname : NULL;
}

/* In a loaded library or in what it depends on. */
static void *library_find(const char *path, const char *name)
{
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return address;
}

/* The first that some library defines itself, other than this one. */
static void *anywhere_find(const char *name)
{
    static const char here = 0;
    for (int index = 0;; index++) {
        struct nth_object nth = {index};
        if (!dl_iterate_phdr(object_count_down, &nth))
            return NULL;
        void *address = library_find(nth.path, name);
        const char *holder = path_holding(address);
        if (holder && strcmp(holder, nth.path) == 0 && strcmp(holder, path_holding(&here)) != 0)
            return address;
    }
}

static cpu_function symbol_keep(void *address)
{
    const char *path = path_holding(address);
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) : NULL;
    if (library)
        dlclose(library);
    dlerror(); /* our failed look-ups are not the program's */
    return (union symbol){address}.function;
}

cpu_function scalapack_require(const char *name)
{
    int saved_errno = errno;
    void *address = dlsym(RTLD_NEXT, name);
    cpu_function function = symbol_keep(address ? address : anywhere_find(name));
    if (!function) {
        dprintf(STDERR_FILENO,
                "blasmux: no library has %s: link its shared library after libblasmux_scalapack\n",
                name);
        _exit(127);
    }
    errno = saved_errno;
    return function;
}

/* MKL's ScaLAPACK does not name its BLACS among the libraries that it needs. */
static cpu_function blacs_symbol(cpu_function routine, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        address = library_find(path_holding((union symbol){.function = routine}.address), name);
    return symbol_keep(address ? address : anywhere_find(name));
}

struct blacs blacs_find(cpu_function routine)
{
    int saved_errno = errno;
    struct blacs blacs = {
        blacs_symbol(routine, "blacs_gridinfo_"), blacs_symbol(routine, "igamx2d_"),
        blacs_symbol(routine, "igesd2d_"),        blacs_symbol(routine, "igerv2d_"),
        blacs_symbol(routine, "blacs_get_"),      blacs_symbol(routine, "blacs_gridinit_"),
        blacs_symbol(routine, "blacs_gridexit_")};
    errno = saved_errno;
    bool is_whole = blacs.describe && blacs.maximum && blacs.send && blacs.receive && blacs.ask &&
                    blacs.open && blacs.close;
    return is_whole ? blacs : (struct blacs){0};
}
