/* Turns blasmux on in a running process, by rewriting its objects' import slots. Later objects meet
 * the load hook, through the module of hook.h. Those that are there already go through it now. */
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

/* Returns whether the module was found. The server's path gives the installed tree. */
static bool hook_load(void)
{
    const char *server = launch_path();
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s../lib/blasmux/" HOOK_MODULE, (int)(basename(server) - server),
             server);
    void *module = *server ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    _Atomic hook_listener *listener = module ? dlsym(module, "blasmux_private_listener") : NULL;
    if (listener)
        *listener = load_hook_take;
    return listener != NULL;
}

struct listing {
    char **paths; /* of the objects that are not ours; NULL, as an element is, without memory */
    int count;
};

static void paths_list(struct process *process, void *argument)
{
    struct listing *listing = argument;
    listing->paths = calloc((size_t)process->count, sizeof *listing->paths);
    for (int i = 0; listing->paths && i < process->count; i++)
        if (!process->objects[i].is_ours)
            listing->paths[listing->count++] = strdup(process->objects[i].object.path);
}

/* dlopen waits for a thread that is still loading the object, and keeps others from unloading it.
 */
static void path_take(const char *path)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map = NULL;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
        load_hook_take(map->l_ld);
    if (handle)
        dlclose(handle);
}

/* Returns false for want of memory. */
static bool objects_take(void)
{
    struct listing listing = {0};
    process_visit(paths_list, &listing);
    if (!listing.paths)
        return false;
    bool is_whole = true;
    for (int i = 0; i < listing.count; i++) {
        is_whole &= listing.paths[i] != NULL;
        if (listing.paths[i])
            path_take(listing.paths[i]);
        free(listing.paths[i]);
    }
    free(listing.paths);
    return is_whole;
}

int blasmux_install(void)
{
    load_hook_take_all();
    int error = !hook_load() ? ENOENT : !objects_take() ? ENOMEM : 0;
    dlerror(); /* our failures are not the program's */
    if (error)
        errno = error;
    return error ? -1 : 0;
}
