/* Checks a candidate, and loads a module against it. The loader satisfies a DT_NEEDED with any
 * loaded library of that soname. So loading a place's files by their paths first makes a module use
 * those, whatever the loader's own search would find. */
#include "server/nvidia/candidate.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* In the order of loading: cuSPARSE needs nvJitLink. */
static const char *const dependency_stems[MAX_DEPENDENCIES] = {
    "libcublasLt.so.", "libnvJitLink.so.", "libcusparse.so."};

__attribute__((format(printf, 2, 3))) static int refuse(struct candidate *candidate,
                                                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(candidate->trouble, sizeof candidate->trouble, format, arguments);
    va_end(arguments);
    return -ENOEXEC;
}

static bool is_loaded(const char *soname)
{
    void *handle = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        dlclose(handle);
    return handle != NULL;
}

/* Whether the loader's own search would find the library. With RTLD_NOLOAD glibc still searches,
 * and sets dlerror only if it finds no file. */
static bool loader_finds(const char *soname)
{
    return is_loaded(soname) || !dlerror();
}

static int file_read_linkage(struct candidate *candidate, const char *path, struct linkage *linkage)
{
    int error = linkage_read(path, linkage);
    return error ? refuse(candidate, "%s: %s", path,
                          error == -ENOEXEC ? "damaged, or not a library" : strerror(-error))
                 : 0;
}

/* Finds and checks one of the candidate's dependencies. The candidate's own RUNPATH comes before
 * the place's folders, since CUDA 12 and 13 both have a libcusparse.so.12, and one `nvidia` folder
 * may hold both. */
static int dependency_find(struct candidate *candidate, const char *soname, char path[PATH_MAX])
{
    struct folders own = {0};
    folders_add_list(&own, linkage_search_path(&candidate->linkage), candidate->path);
    bool is_found =
        folders_find(&own, soname, path) || folders_find(&candidate->place->folders, soname, path);
    folders_free(&own);
    if (!is_found)
        return loader_finds(soname)
                   ? 0
                   : refuse(candidate, "%s needs %s, which is missing", candidate->path, soname);
    struct linkage linkage;
    int error = file_read_linkage(candidate, path, &linkage);
    linkage_free(&linkage);
    return error;
}

int candidate_open(struct candidate *candidate, const struct cuda_place *place, const char *soname,
                   const char *blas_soname)
{
    *candidate = (struct candidate){place};
    if (!folders_find(&place->folders, soname, candidate->path)) {
        refuse(candidate, "it has no %s", soname);
        return place->is_loader && loader_finds(soname) ? 0 : -ENOENT;
    }
    int error = file_read_linkage(candidate, candidate->path, &candidate->linkage);
    /* CUDA 11 and 12 both have a libcusolver.so.11. */
    const char *blas = linkage_needed(&candidate->linkage, "libcublas.so.");
    if (blas && strcmp(blas, blas_soname) != 0)
        error = refuse(candidate, "%s is for %s, not %s", candidate->path, blas, blas_soname);
    for (int i = 0; i < MAX_DEPENDENCIES && !error; i++) {
        const char *needed = linkage_needed(&candidate->linkage, dependency_stems[i]);
        if (needed && !is_loaded(needed))
            error = dependency_find(candidate, needed, candidate->dependencies[i]);
    }
    return error;
}

void candidate_close(struct candidate *candidate)
{
    linkage_free(&candidate->linkage);
}

bool candidate_suits(struct candidate *candidate, void *blas_module)
{
    const char *symbol = linkage_unresolved(&candidate->linkage, "cublas", blas_module);
    if (symbol)
        refuse(candidate, "%s needs a newer cuBLAS, one with %s", candidate->path, symbol);
    return !symbol;
}

void *candidate_load(struct candidate *candidate, const char *module)
{
    void *held[MAX_DEPENDENCIES + 1];
    int count = 0;
    bool all_loaded = true;
    for (int i = 0; i <= MAX_DEPENDENCIES && all_loaded && !candidate->place->is_loader; i++) {
        const char *path = i < MAX_DEPENDENCIES ? candidate->dependencies[i] : candidate->path;
        if (*path && (all_loaded = (held[count] = dlopen(path, RTLD_NOW)) != NULL))
            count++;
    }
    void *handle = all_loaded ? dlopen(module, RTLD_NOW) : NULL;
    if (!handle)
        refuse(candidate, "%s", dlerror());
    /* Drops our references. If the module was loaded, its own keep the libraries loaded. */
    while (count)
        dlclose(held[--count]);
    return handle;
}
