/* A host that is linked with neither blasmux nor BLAS, like an interpreter. Each argument is a
 * step, STEP or STEP:NAME. NAME is a plugin or library in $HELP/hosts, or an absolute path, and
 * stays in force for later steps. The program stops at the first step that fails. With ON_THREAD in
 * the environment, a second thread takes the steps. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static char path[4096], previous_path[sizeof path];

static void *function_find(const char *name)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function || dlclose(library) != 0)
        exit(2);
    return function;
}

static void *function_run(void *function)
{
    int (*run)(void) = NULL;
    *(void **)&run = function;
    return run() ? function : NULL;
}

static bool step_thread(void)
{
    pthread_t thread;
    void *fault = NULL;
    return pthread_create(&thread, NULL, function_run, function_find("plugin_small")) == 0 &&
           pthread_join(thread, &fault) == 0 && !fault;
}

static bool jump_is_right(void *function)
{
    double (*jump)(const double *x) = NULL;
    *(void **)&jump = function;
    return jump((const double[]){1, 2}) == 5;
}

static bool step_jump(void)
{
    return jump_is_right(function_find("plugin_jump"));
}

static bool step_close(void)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    return library && dlclose(library) == 0 && dlclose(library) == 0 &&
           !dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
}

static void *plugin_reload(void *plugin)
{
    for (int round = 0; round < 300; round++) {
        void *library = dlopen(plugin, round % 2 ? RTLD_LAZY : RTLD_NOW);
        if (!library || (getenv("JUMPS") && !jump_is_right(dlsym(library, "plugin_jump"))) ||
            function_run(dlsym(library, "plugin_small")) || dlclose(library) != 0)
            return plugin;
    }
    return NULL;
}

/* Two threads load, call and unload the last two plugins that were named, over and over. With JUMPS
 * in the environment, the first call is a wrapper's tail call. */
static bool step_race(void)
{
    pthread_t thread;
    void *fault = NULL;
    if (pthread_create(&thread, NULL, plugin_reload, previous_path) != 0)
        return false;
    bool is_right = !plugin_reload(path);
    return pthread_join(thread, &fault) == 0 && !fault && is_right;
}

static bool step_install(void)
{
    return dlopen(path, RTLD_NOW) && !function_run(function_find("blasmux_install"));
}

/* Only selects a plugin, without loading it. */
static bool step_name(void)
{
    return true;
}

/* Loads the library into a new namespace. */
static bool step_apart(void)
{
    return dlmopen(LM_ID_NEWLM, path, RTLD_NOW) != NULL;
}

/* Makes the small calls with no descriptor free. */
static bool step_starve(void)
{
    void *small = function_find("plugin_small");
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) == 0 &&
           setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max}) == 0 &&
           !function_run(small) && setrlimit(RLIMIT_NOFILE, &files) == 0;
}

/* A step with `flags` is a dlopen. One that is not listed, and is not `sleep`, calls
 * plugin_STEP. */
static bool step_take(const char *step)
{
    static const struct {
        const char *name;
        int flags;
        bool (*take)(void);
    } steps[] = {{"now", RTLD_NOW},
                 {"lazy", RTLD_LAZY},
                 {"global", RTLD_NOW | RTLD_GLOBAL},
                 {"deep", RTLD_LAZY | RTLD_DEEPBIND},
                 {"thread", 0, step_thread},
                 {"jump", 0, step_jump},
                 {"close", 0, step_close},
                 {"starve", 0, step_starve},
                 {"apart", 0, step_apart},
                 {"race", 0, step_race},
                 {"install", 0, step_install},
                 {"name", 0, step_name}};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        if (strcmp(step, steps[i].name) == 0)
            return steps[i].take ? steps[i].take() : dlopen(path, steps[i].flags) != NULL;
    if (strcmp(step, "sleep") == 0)
        return sleep(1) == 0;
    char name[32];
    snprintf(name, sizeof name, "plugin_%s", step);
    return !function_run(function_find(name));
}

static void *steps_take(void *arguments)
{
    char **argv = arguments;
    for (int i = 1; argv[i]; i++) {
        char *name = argv[i];
        const char *step = strsep(&name, ":");
        if (name)
            memcpy(previous_path, path, sizeof path);
        if (name && *name == '/')
            snprintf(path, sizeof path, "%s", name);
        else if (name)
            snprintf(path, sizeof path, "%s/hosts/%s.so", getenv("HELP"), name);
        if (!step_take(step)) {
            printf("step %d failed: %s on %s\n", i, step, path);
            exit(EXIT_FAILURE);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    pthread_t thread;
    if (!getenv("ON_THREAD"))
        return steps_take(argv) != NULL;
    return pthread_create(&thread, NULL, steps_take, argv) || pthread_join(thread, NULL);
}
