/* Looks up symbols where the dynamic linker would, and then in libraries that were loaded with
 * RTLD_LOCAL, as Python's are. A library whose symbol is returned is never unloaded. */
#include "blas/scalapack/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"

/* ISO C has no cast between these two; POSIX promises that they look alike. */
union symbol {
    void *address;
    cpu_function function;
};

struct nth_object {
    int left;
    char path[PATH_MAX];
};

/* A dl_iterate_phdr callback that finds the path of object number nth->left. The path is copied
 * out, since dlopen inside dl_iterate_phdr could deadlock. */
static int object_count_down(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct nth_object *nth = data;
    if (nth->left-- > 0)
        return 0;
    snprintf(nth->path, sizeof nth->path, "%s", object->dlpi_name);
    return 1;
}

static const char *library_path_of(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) ? info.dli_fname : NULL;
}

/* Looks in a library that is already loaded, and in its dependencies. Returns NULL on failure. */
static void *library_find(const char *path, const char *name)
{
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return address;
}

/* Returns the first definition in any loaded library other than this one, or NULL. */
static void *anywhere_find(const char *name)
{
    static const char here = 0;
    for (int index = 0;; index++) {
        struct nth_object nth = {index};
        if (!dl_iterate_phdr(object_count_down, &nth))
            return NULL;
        void *address = library_find(nth.path, name);
        const char *holder = library_path_of(address);
        if (holder && strcmp(holder, nth.path) == 0 && strcmp(holder, library_path_of(&here)) != 0)
            return address;
    }
}

/* Marks the library that holds `address` as RTLD_NODELETE, and returns the address as a
 * function. */
static cpu_function symbol_pin(void *address)
{
    const char *path = library_path_of(address);
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) : NULL;
    if (library)
        dlclose(library);
    dlerror(); /* hides these failed look-ups from the program */
    return (union symbol){address}.function;
}

/* Looks in `scope`, then in the library that holds the address `inside`, and then in every library.
 * The last is for MKL's ScaLAPACK, which does not list its BLACS in DT_NEEDED. */
static cpu_function symbol_find(void *scope, const void *inside, const char *name)
{
    void *address = dlsym(scope, name);
    if (!address)
        address = library_find(library_path_of(inside), name);
    return symbol_pin(address ? address : anywhere_find(name));
}

cpu_function library_require(const char *name, const void *inside)
{
    int saved_errno = errno;
    cpu_function function = symbol_find(RTLD_NEXT, inside, name);
    if (!function) {
        dprintf(STDERR_FILENO,
                "blasmux: no library has %s: link its shared library after libblasmux_scalapack\n",
                name);
        _exit(127);
    }
    errno = saved_errno;
    return function;
}

/* Fills in `functions`, which are all NULL if any name is missing. */
static void symbols_find(const void *inside, const char *const *names, int count,
                         cpu_function *functions)
{
    int saved_errno = errno;
    bool all_found = true;
    for (int i = 0; i < count && all_found; i++)
        all_found = (functions[i] = symbol_find(RTLD_DEFAULT, inside, names[i])) != NULL;
    if (!all_found)
        memset(functions, 0, (size_t)count * sizeof *functions);
    errno = saved_errno;
}

struct blacs blacs_find(cpu_function routine)
{
    static const char *const names[] = {"blacs_gridinfo_", "igamx2d_",   "igesd2d_",
                                        "igerv2d_",        "blacs_get_", "blacs_gridinit_",
                                        "blacs_gridexit_"};
    cpu_function f[LENGTH(names)];
    symbols_find((union symbol){.function = routine}.address, names, LENGTH(names), f);
    return (struct blacs){f[0], f[1], f[2], f[3], f[4], f[5], f[6]};
}

struct mpi mpi_find(const void *inside)
{
    static const char *const names[] = {"mpi_comm_rank_",
                                        "mpi_comm_split_",
                                        "mpi_comm_free_",
                                        "mpi_allreduce_",
                                        "mpi_send_",
                                        "mpi_recv_",
                                        "mpi_type_create_f90_integer_",
                                        "mpi_op_create_",
                                        "mpi_op_free_"};
    cpu_function f[LENGTH(names)];
    symbols_find(inside, names, LENGTH(names), f);
    return (struct mpi){f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8]};
}

/* A build without single precision still has its entry points, which return an error. */
static bool elpa_has_type(const void *inside, enum type type)
{
    char name[96];
    snprintf(name, sizeof name, "__elpa1_impl_MOD_elpa_solve_evp_%s_1stage_a_h_a_%s_impl",
             type_is_complex(type) ? "complex" : "real",
             type_is_single(type) ? "single" : "double");
    return library_find(library_path_of(inside), name) != NULL;
}

/* ELPA has no function that gives its version, so the soname is used. Releases 2022.11 to 2026.02
 * have these sonames, and a release with an incompatible interface gets another number. */
cpu_function elpa_getter_find(const void *inside, enum type type)
{
    static const char *const sonames[] = {"libelpa.so.19", "libelpa_openmp.so.19",
                                          "libelpa_onenode.so.19", "libelpa_onenode_openmp.so.19"};
    int saved_errno = errno;
    void *own = library_find(library_path_of(inside), "elpa_get_integer");
    bool is_known = false;
    for (int i = 0; i < LENGTH(sonames) && !is_known; i++)
        is_known = library_find(sonames[i], "elpa_get_integer") == own;
    cpu_function getter = symbol_pin(is_known && elpa_has_type(inside, type) ? own : NULL);
    errno = saved_errno;
    return getter;
}
