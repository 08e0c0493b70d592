/* blasmux_install turns blasmux on in a running process, by rewriting its objects' import slots. It
 * runs the load hook on each object that is already loaded. Later objects reach the hook through
 * the module of blas/hook/hook.h. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "blas/bind/load_hook.h"
#include "blas/hook/hook.h"
#include "blasmux.h"
#include "client/connect/launch.h"
#include "cpu/loaded.h"

/* Opens the hook's module with RTLD_GLOBAL, and has it call load_hook_run. The module is found
 * relative to blasmuxd. Returns whether it was found. */
static bool hook_load(void)
{
    const char *server = launch_path();
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s../lib/blasmux/" HOOK_MODULE, (int)(basename(server) - server),
             server);
    void *module = *server ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    _Atomic hook_listener *listener = module ? dlsym(module, "blasmux_private_listener") : NULL;
    if (listener)
        *listener = load_hook_run;
    return listener != NULL;
}

struct path_list {
    /* The paths of all objects but blasmux's. If memory runs out, the array or an element is
     * NULL. */
    char **paths;
    int count;
};

static void paths_list(struct process *process, void *argument)
{
    struct path_list *list = argument;
    list->paths = calloc((size_t)process->count, sizeof *list->paths);
    for (int i = 0; list->paths && i < process->count; i++)
        if (!process->objects[i].is_ours)
            list->paths[list->count++] = strdup(process->objects[i].object.path);
}

/* The dlopen waits for any thread that is still loading the object, and keeps the object loaded
 * while the hook runs. */
static void object_hook_run(const char *path)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map = NULL;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
        load_hook_run(map->l_ld);
    if (handle)
        dlclose(handle);
}

/* Returns false for want of memory. */
static bool objects_hook_run(void)
{
    struct path_list list = {0};
    process_visit(paths_list, &list);
    if (!list.paths)
        return false;
    bool is_whole = true;
    for (int i = 0; i < list.count; i++) {
        is_whole &= list.paths[i] != NULL;
        if (list.paths[i])
            object_hook_run(list.paths[i]);
        free(list.paths[i]);
    }
    free(list.paths);
    return is_whole;
}

int blasmux_install(void)
{
    load_hook_wrap_all();
    int error = !hook_load() ? ENOENT : !objects_hook_run() ? ENOMEM : 0;
    dlerror(); /* clears our errors, so that the program's dlerror does not see them */
    if (error)
        errno = error;
    return error ? -1 : 0;
}
