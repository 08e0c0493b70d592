/* overtaken FIRST SECOND THIRD: a thread makes its first BLAS call from the plugin FIRST, and is
 * held at the first mutex that it locks. Meanwhile the main thread calls BLAS from SECOND, and
 * loads THIRD. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

static _Thread_local bool is_to_be_held;
static sem_t held, released;

__attribute__((visibility("default"))) int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (is_to_be_held) {
        is_to_be_held = false;
        sem_post(&held);
        sem_wait(&released);
    }
    int (*lock)(pthread_mutex_t *) = NULL;
    *(void **)&lock = dlsym(RTLD_NEXT, "pthread_mutex_lock");
    return lock(mutex);
}

static void misuse(void *plugin)
{
    int (*run)(void) = NULL;
    *(void **)&run = dlsym(plugin, "plugin_misuse");
    run();
}

static void *held_run(void *plugin)
{
    is_to_be_held = true;
    misuse(plugin);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    void *first = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
    void *second = first ? dlopen(argv[2], RTLD_NOW) : NULL;
    if (!second || sem_init(&held, 0, 0) || sem_init(&released, 0, 0) ||
        pthread_create(&thread, NULL, held_run, first))
        return 2;
    sem_wait(&held);
    misuse(second);
    bool is_loaded = dlopen(argv[3], RTLD_NOW) != NULL;
    sem_post(&released);
    return pthread_join(thread, NULL) != 0 || !is_loaded;
}
