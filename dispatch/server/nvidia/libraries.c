/* Chooses the places from which cuBLAS and cuSOLVER are loaded. A process can have only one cuBLAS,
 * and cuSOLVER is loaded much later or never. So cuBLAS comes from the first place that also has a
 * matching cuSOLVER, as judged from the files. Only if there is no such place does it come from the
 * first that has cuBLAS alone. The sonames to look for are read from blasmux's modules, so only the
 * major versions must match the build's. */
#include "server/nvidia/libraries.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/nvidia/candidate.h"

/* A search for cuSOLVER can fail for want of descriptors or memory. So a failed search is repeated,
 * but at most this often. */
#define SEARCH_AGAIN_NS (5 * SECOND)

static struct nvidia_library {
    /* The name for messages; our module's file name; the soname without its version; the symbol of
     * the module's table of functions; and NVIDIA's function that gives the version. */
    const char *title, *module_name, *stem, *table_name, *property_name;
    char module_path[PATH_MAX + 64];
    struct linkage linkage; /* of the module */
    const char *soname;     /* of NVIDIA's library; NULL if the module cannot be read */
    void *module;           /* dlopen's handle, or NULL */
    const void *table;
    char place_name[PATH_MAX]; /* where the library was loaded from */
    struct search_record record;
} libraries[CUDA_LIBRARY_COUNT] = {
    {"cuBLAS", CUDA_MODULE, "libcublas.so.", "device_cuda", "cublasGetProperty"},
    {"cuSOLVER", CUSOLVER_MODULE, "libcusolver.so.", "device_cusolver", "cusolverGetProperty"},
};

static struct nvidia_library *const blas = &libraries[LIBRARY_CUBLAS];
static struct nvidia_library *const solver = &libraries[LIBRARY_CUSOLVER];

static void fact_fill(struct library_fact *fact, const struct nvidia_library *library,
                      enum fact_kind kind, const char *subject, const char *detail)
{
    /* cuBLAS has the major version of its CUDA. */
    long major = blas->soname ? strtol(blas->soname + strlen(blas->stem), NULL, 10) : 0;
    *fact = (struct library_fact){(int32_t)(library - libraries), (int32_t)kind, (int32_t)major};
    snprintf(fact->subject, sizeof fact->subject, "%.*s", PATH_MAX - 1, subject);
    snprintf(fact->detail, sizeof fact->detail, "%s", detail);
}

static void miss_add(struct nvidia_library *library, enum fact_kind kind,
                     const struct candidate *candidate)
{
    struct search_record *record = &library->record;
    struct library_fact *misses =
        realloc(record->misses, (size_t)(record->miss_count + 1) * sizeof *misses);
    if (!misses)
        return;
    record->misses = misses;
    fact_fill(&misses[record->miss_count++], library, kind, candidate->place->name,
              candidate->trouble);
}

/* Reads from our module's file which soname it needs. The outcome is a failure until module_accept
 * replaces it. */
static void module_read(struct nvidia_library *library)
{
    snprintf(library->module_path, sizeof library->module_path, "%s/lib/blasmux/%s",
             places_prefix(), library->module_name);
    int error = linkage_read(library->module_path, &library->linkage);
    library->soname = linkage_needed(&library->linkage, library->stem);
    if (library->soname)
        fact_fill(&library->record.outcome, library, FACT_MISSING, library->soname, "");
    else
        fact_fill(&library->record.outcome, library, FACT_UNBUILT, library->module_path,
                  strerror(error ? -error : ENOEXEC));
}

static void module_unload(struct nvidia_library *library)
{
    if (library->module)
        dlclose(library->module);
    library->module = NULL;
}

/* Records a successful load. The path and the version come from the library that the module is
 * really bound to, by dladdr and its GetProperty function. */
static void module_accept(struct nvidia_library *library, const struct cuda_place *place)
{
    int (*property)(int which, int *value);
    void *address = *(void **)&property = dlsym(library->module, library->property_name);
    Dl_info bound = {.dli_fname = library->soname};
    int parts[3] = {0};
    for (int i = 0; address && i < 3; i++)
        property(i, &parts[i]);
    if (address)
        dladdr(address, &bound);
    char version[48];
    snprintf(version, sizeof version, "%d.%d.%d", parts[0], parts[1], parts[2]);
    fact_fill(&library->record.outcome, library, FACT_LOADED, bound.dli_fname, version);
    log_write(LOG_INFO, "%s %s is %s", library->title, version, bound.dli_fname);
    memcpy(library->place_name, place->name, sizeof place->name);
    library->table = dlsym(library->module, library->table_name);
}

/* Loads the cuSOLVER module against the candidate. Returns its handle, or NULL if that fails or it
 * uses another cuBLAS than the loaded one. CUDA 11's cuSOLVER has the soname of CUDA 12's, and
 * brings its own cuBLAS. If the loader chose the file, so that candidate_open could not read it,
 * the mismatch shows only here. */
static void *solver_bind(struct candidate *candidate)
{
    void *module = candidate_load(candidate, solver->module_path);
    void *its_blas = module ? dlsym(module, blas->property_name) : NULL;
    if (!its_blas || its_blas == dlsym(blas->module, blas->property_name))
        return module;
    dlclose(module);
    snprintf(candidate->trouble, sizeof candidate->trouble, "its %s is not for %s", solver->soname,
             blas->soname);
    return NULL;
}

/* Whether the cuSOLVER `partner` works with the cuBLAS `own`, which is loaded. If only ldconfig's
 * cache knows cuSOLVER's path, its file cannot be read. The two are then assumed to match if cuBLAS
 * is from the cache too, and otherwise a trial load decides. */
static bool pair_suits(const struct candidate *own, struct candidate *partner)
{
    if (*partner->path || !*own->path)
        return candidate_suits(partner, blas->module);
    void *trial = solver_bind(partner);
    return trial && dlclose(trial) == 0;
}

/* Tries to load cuBLAS from one place, and returns whether it did. Unless `wants_pair` is NULL, the
 * place must also have a matching cuSOLVER. */
static bool blas_visit(const struct cuda_place *place, void *wants_pair)
{
    struct candidate own;
    struct candidate partner = {0};
    int error = candidate_open(&own, place, blas->soname, blas->soname);
    const struct candidate *rejected = error ? &own : NULL;
    if (!rejected && wants_pair && candidate_open(&partner, place, solver->soname, blas->soname))
        rejected = &partner;
    if (!rejected && !(blas->module = candidate_load(&own, blas->module_path)))
        rejected = &own;
    if (!rejected && wants_pair && !pair_suits(&own, &partner))
        rejected = &partner;
    if (rejected) {
        module_unload(blas);
        miss_add(blas, error == -ENOENT ? FACT_ABSENT : FACT_REFUSED, rejected);
    } else {
        module_accept(blas, place);
    }
    candidate_close(&own);
    candidate_close(&partner);
    return !rejected;
}

/* Tries to load cuSOLVER from one place, and returns whether it did. Unless `only_name` is NULL,
 * every place with another name is skipped. */
static bool solver_visit(const struct cuda_place *place, void *only_name)
{
    if (only_name && strcmp(place->name, only_name) != 0)
        return false;
    struct candidate own;
    int error = candidate_open(&own, place, solver->soname, blas->soname);
    if (!error && candidate_suits(&own, blas->module))
        solver->module = solver_bind(&own);
    if (solver->module)
        module_accept(solver, place);
    else
        miss_add(solver, error == -ENOENT ? FACT_ABSENT : FACT_REFUSED, &own);
    candidate_close(&own);
    return solver->module != NULL;
}

static bool library_search(struct nvidia_library *library,
                           bool (*visit)(const struct cuda_place *, void *), void *argument)
{
    library->record.miss_count = 0;
    return library->soname && places_walk(library->module_path,
                                          linkage_search_path(&library->linkage), visit, argument);
}

/* The cause in one line: what was wrong with the first file that was found, if any was. */
static void failure_describe(const struct nvidia_library *library, char *text, size_t bytes)
{
    const struct search_record *record = &library->record;
    const char *cause = NULL;
    for (int i = 0; i < record->miss_count && !cause; i++)
        cause = record->misses[i].kind == FACT_REFUSED ? record->misses[i].detail : NULL;
    if (!library->soname)
        snprintf(text, bytes, "this build has no support for %s: %.400s: %.100s", library->title,
                 record->outcome.subject, record->outcome.detail);
    else if (cause)
        snprintf(text, bytes, "no usable %s was found: %.700s", library->soname, cause);
    else
        snprintf(text, bytes, "%s was not found; `blasmux doctor` lists the places that were tried",
                 library->soname);
}

const struct device *libraries_device_load(void)
{
    module_read(blas);
    module_read(solver);
    if (!(solver->soname && library_search(blas, blas_visit, solver)))
        library_search(blas, blas_visit, NULL);
    if (!blas->table) {
        char trouble[900];
        failure_describe(blas, trouble, sizeof trouble);
        log_write(LOG_ERROR, "CUDA support cannot be loaded: %s", trouble);
    }
    return blas->table;
}

const struct solver_module *libraries_solver_load(char *trouble, size_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int64_t next_search_ns;
    pthread_mutex_lock(&lock);
    bool is_first = !next_search_ns;
    if (!solver->module && clock_now_ns() >= next_search_ns) {
        if (!library_search(solver, solver_visit, blas->place_name))
            library_search(solver, solver_visit, NULL);
        next_search_ns = clock_now_ns() + SEARCH_AGAIN_NS;
    }
    const struct solver_module *table = solver->table;
    if (!table)
        failure_describe(solver, trouble, bytes);
    if (!table && is_first)
        log_write(LOG_WARN, "LAPACK calls will run on the CPU: %s", trouble);
    pthread_mutex_unlock(&lock);
    return table;
}

const struct search_record *libraries_record(enum cuda_library library)
{
    return &libraries[library].record;
}
