/* Knows the folder layouts of CUDA toolkits, conda and pip. No Python is run: its package folders
 * are guessed from its likely prefixes. docs/install.md gives the order of the places, and must
 * agree with places_walk. Each *_visit function returns true if the walk is to stop. */
#include "server/nvidia/places.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/search_path.h"
#include "base/sizes.h"
#include "settings/environment.h"

#define TOOLKIT_FOLDERS "/{lib64,lib,targets/*/lib,lib/*-linux-gnu}"
/* The HPC SDK has cuBLAS and cuSOLVER in math_libs, and nvJitLink in cuda. */
#define SDK_FOLDERS "/{.,..}/math_libs/{.,../cuda}/lib64"
/* Under `nvidia`, CUDA 12's wheels have a folder each, and later ones share one such as cu13. */
#define WHEEL_FOLDERS "/{cublas,cusolver,cusparse,nvjitlink,cu[0-9]*}/lib"
/* The prefix itself is for `pip --target`, and `local` for a system's Python. */
#define PREFIX_WHEELS "{/{,local/}{lib,lib64}/python*/{site,dist}-packages,}/nvidia"
/* pyenv has shims on the PATH, and its Pythons in a folder beside them. */
#define PYTHON_WHEELS "{,/versions/*}" PREFIX_WHEELS

enum { REMEMBERED_PLACES = 256 };

static char prefix[PATH_MAX], start_directory[PATH_MAX];

struct place_walk {
    bool (*visit)(const struct cuda_place *place, void *argument);
    void *argument;
    /* Hashes of the places visited so far, since several variables often name the same place. */
    uint64_t seen[REMEMBERED_PLACES];
    int seen_count;
};

/* Drops the last `count` parts of a path. */
static char *path_shorten(char *path, int count)
{
    for (char *slash; count-- && (slash = strrchr(path, '/'));)
        *slash = '\0';
    return path;
}

void places_init(void)
{
    if (realpath("/proc/self/exe", prefix))
        path_shorten(prefix, 2);
    if (!getcwd(start_directory, sizeof start_directory))
        *start_directory = '\0';
}

const char *places_prefix(void)
{
    return prefix;
}

/* An environment variable's value, or NULL if it is unset or empty. */
static const char *variable(const char *name)
{
    const char *value = environment_value(environ, name);
    return value && *value ? value : NULL;
}

/* Joins `root` and `rest` into an absolute path. An empty root means /, and a relative one starts
 * from start_directory. Returns false if the root is NULL, or the path too long. */
static bool path_make(char path[PATH_MAX], const char *root, const char *rest)
{
    if (!root)
        return false;
    bool is_relative = *root && *root != '/';
    int length = (int)strlen(root);
    while (length && root[length - 1] == '/')
        length--;
    return snprintf(path, PATH_MAX, "%s%s%.*s%s", is_relative ? start_directory : "",
                    is_relative ? "/" : "", length, root, length || *rest ? rest : "/") < PATH_MAX;
}

/* Names the place, visits it unless it has been visited before, and frees its folders. */
static bool place_visit(struct place_walk *walk, struct cuda_place *place, const char *kind,
                        const char *path, const char *source)
{
    uint64_t hash = hash_text(hash_text(HASH_START, kind), path);
    for (size_t i = 0; i < place->folders.matches.gl_pathc; i++)
        hash = hash_text(hash, place->folders.matches.gl_pathv[i]);
    bool is_new = true;
    for (int i = 0; i < walk->seen_count; i++)
        is_new &= walk->seen[i] != hash;
    if (is_new && walk->seen_count < REMEMBERED_PLACES)
        walk->seen[walk->seen_count++] = hash;
    snprintf(place->name, sizeof place->name, "%s%.3900s (%s)", kind, path, source);
    bool is_done = is_new && walk->visit(place, walk->argument);
    folders_free(&place->folders);
    return is_done;
}

static bool loader_visit(struct place_walk *walk, const char *module, const char *search_path)
{
    struct cuda_place place = {.is_loader = true};
    folders_add_list(&place.folders, variable("LD_LIBRARY_PATH"), module);
    folders_add_list(&place.folders, search_path, module);
    return place_visit(walk, &place, "the loader's path", "",
                       "LD_LIBRARY_PATH, the build's toolkit and ldconfig's cache");
}

/* Visits each folder of LD_LIBRARY_PATH as a place of its own. The loader takes each library from
 * the first folder that has it, which may give a broken library, or a pair that does not match. */
static bool library_path_visit(struct place_walk *walk)
{
    const char *list = variable("LD_LIBRARY_PATH");
    bool is_done = false;
    for (char entry[PATH_MAX], path[PATH_MAX]; !is_done && search_path_next(&list, entry);) {
        struct cuda_place place = {0};
        if (!path_make(path, entry, ""))
            continue;
        folders_add(&place.folders, path, "");
        is_done = place_visit(walk, &place, "", path, "LD_LIBRARY_PATH");
    }
    return is_done;
}

/* The module's search path from its first absolute folder on, or NULL if it has none. */
static const char *build_toolkit(const char *search_path)
{
    const char *later = strstr(search_path, ":/");
    return *search_path == '/' ? search_path : later ? later + 1 : NULL;
}

static bool build_toolkit_visit(struct place_walk *walk, const char *module, const char *list)
{
    struct cuda_place place = {0};
    folders_add_list(&place.folders, list, module);
    return list && place_visit(walk, &place, "", list, "the build's toolkit");
}

static bool toolkit_visit(struct place_walk *walk, const char *root, const char *source)
{
    char path[PATH_MAX];
    if (!path_make(path, root, ""))
        return false;
    struct cuda_place place = {0};
    folders_add(&place.folders, path, TOOLKIT_FOLDERS);
    return place_visit(walk, &place, "", path, source);
}

/* Visits the toolkit that the variable `name` points to. That may also be the HPC SDK's root, its
 * `compilers` or `cuda` folder, or a version's folder in `cuda`. */
static bool named_toolkit_visit(struct place_walk *walk, const char *name)
{
    char path[PATH_MAX];
    if (!path_make(path, variable(name), ""))
        return false;
    struct cuda_place place = {0};
    char same_version[2 * PATH_MAX];
    snprintf(same_version, sizeof same_version, "%s/../../math_libs%s", path, strrchr(path, '/'));
    folders_add(&place.folders, path, TOOLKIT_FOLDERS);
    folders_add(&place.folders, same_version, "/lib64");
    folders_add(&place.folders, path, SDK_FOLDERS);
    return place_visit(walk, &place, "", path, name);
}

static bool default_toolkits_visit(struct place_walk *walk)
{
    struct folders versioned = {0};
    bool is_done = toolkit_visit(walk, "/usr/local/cuda", "NVIDIA's default");
    if (!is_done)
        folders_add(&versioned, "/usr/local", "/cuda-*");
    for (size_t i = versioned.matches.gl_pathc; !is_done && i--;)
        is_done = toolkit_visit(walk, versioned.matches.gl_pathv[i], "NVIDIA's default");
    folders_free(&versioned);
    return is_done;
}

/* Each `nvidia` folder is a place, so that the wheels of two Pythons are not mixed. A root without
 * any is visited as an empty place, for the doctor to name. */
static bool wheels_visit(struct place_walk *walk, const char *root, const char *pattern,
                         const char *source)
{
    char path[PATH_MAX];
    if (!path_make(path, root, ""))
        return false;
    struct folders found = {0};
    folders_add(&found, path, pattern);
    bool is_done = !found.matches.gl_pathc &&
                   place_visit(walk, &(struct cuda_place){0}, "pip's packages in ", path, source);
    for (size_t i = 0; !is_done && i < found.matches.gl_pathc; i++) {
        struct cuda_place place = {0};
        folders_add(&place.folders, found.matches.gl_pathv[i], WHEEL_FOLDERS);
        is_done = place_visit(walk, &place, "", found.matches.gl_pathv[i], source);
    }
    folders_free(&found);
    return is_done;
}

static bool python_path_visit(struct place_walk *walk)
{
    const char *list = variable("PYTHONPATH");
    bool is_done = false;
    for (char entry[PATH_MAX]; !is_done && search_path_next(&list, entry);)
        is_done = wheels_visit(walk, entry, "/nvidia", "PYTHONPATH");
    return is_done;
}

/* A virtual environment's python3 is a link to its base's, and both prefixes may have wheels. */
static bool python_visit(struct place_walk *walk)
{
    const char *list = variable("PATH");
    for (char entry[PATH_MAX], path[PATH_MAX]; search_path_next(&list, entry);) {
        char real[PATH_MAX];
        if (!path_make(path, entry, "/python3") || access(path, X_OK) != 0 || !realpath(path, real))
            continue;
        return wheels_visit(walk, path_shorten(path, 2), PYTHON_WHEELS, "python3 on PATH") ||
               wheels_visit(walk, path_shorten(real, 2), PREFIX_WHEELS, "python3 on PATH");
    }
    return false;
}

static bool user_wheels_visit(struct place_walk *walk)
{
    char local[PATH_MAX];
    const char *base = variable("PYTHONUSERBASE");
    if (!base && path_make(local, variable("HOME"), "/.local"))
        base = local;
    return wheels_visit(walk, base, PREFIX_WHEELS, "pip --user");
}

/* A module with a toolkit in its search path was built for that toolkit, so the walk starts with
 * the loader. A module without one is from blasmux's wheel, so the walk starts with NVIDIA's wheels
 * in the same prefix. */
bool places_walk(const char *module, const char *search_path,
                 bool (*visit)(const struct cuda_place *place, void *argument), void *argument)
{
    static const char own[] = "blasmux's prefix";
    struct place_walk walk = {visit, argument};
    const char *toolkit = build_toolkit(search_path);
    return (!toolkit && wheels_visit(&walk, prefix, PREFIX_WHEELS, own)) ||
           loader_visit(&walk, module, search_path) || library_path_visit(&walk) ||
           build_toolkit_visit(&walk, module, toolkit) || named_toolkit_visit(&walk, "CUDA_HOME") ||
           named_toolkit_visit(&walk, "CUDA_PATH") ||
           wheels_visit(&walk, prefix, PREFIX_WHEELS, own) || toolkit_visit(&walk, prefix, own) ||
           wheels_visit(&walk, variable("VIRTUAL_ENV"), PREFIX_WHEELS, "VIRTUAL_ENV") ||
           toolkit_visit(&walk, variable("CONDA_PREFIX"), "CONDA_PREFIX") ||
           wheels_visit(&walk, variable("CONDA_PREFIX"), PREFIX_WHEELS, "CONDA_PREFIX") ||
           python_path_visit(&walk) || python_visit(&walk) || user_wheels_visit(&walk) ||
           default_toolkits_visit(&walk);
}
