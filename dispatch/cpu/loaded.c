/* Caches the list of loaded objects, and runs each visitor inside a dl_iterate_phdr callback. That
 * holds only glibc's lock on the list of objects, which is recursive, and which the loader takes
 * just to add or unmap an object. A child of fork could inherit that lock held, so fork waits for
 * visit_mutex. Nothing here allocates, and so nothing fails. */
#include "cpu/loaded.h"

#include <pthread.h>
#include <string.h>

static struct process listed;
static int16_t needs[8 * MAX_OBJECTS]; /* each object's direct dependencies, end to end */
static pthread_mutex_t visit_mutex = PTHREAD_MUTEX_INITIALIZER;

static void visit_lock(void)
{
    pthread_mutex_lock(&visit_mutex);
}

static void visit_unlock(void)
{
    pthread_mutex_unlock(&visit_mutex);
}

__attribute__((constructor)) static void fork_prepare(void)
{
    pthread_atfork(visit_lock, visit_unlock, visit_unlock);
}

int process_locate(const struct process *process, const void *address)
{
    for (int i = 0; i < process->count; i++)
        if (object_holds(&process->objects[i].object, address))
            return i;
    return NO_OBJECT;
}

int process_locate_caller(const struct process *process, const void *return_address)
{
    int object = process_locate(process, return_address);
    return object == NO_OBJECT ? 0 : object;
}

int process_find(const struct process *process, const char *name)
{
    for (int i = 0; i < process->count; i++)
        if (object_has_name(&process->objects[i].object, name))
            return i;
    return NO_OBJECT;
}

/* The object that satisfies a DT_NEEDED name, or NO_OBJECT. */
static int need_find(const char *name)
{
    int found = process_find(&listed, name);
    for (int i = 0; i < listed.count && found == NO_OBJECT; i++)
        if (object_has_alias(&listed.objects[i].object, name))
            found = i;
    return found;
}

/* Resolves every DT_NEEDED, and infers each object's `root`. The objects that one dlopen loads
 * follow their root in the list, up to `last`, the latest object that any of them needs. The
 * program's run includes the preloads, since they are listed before its first dependency. */
static void needs_link(void)
{
    int used = 0;
    int root = 0;
    int last = 0;
    for (int i = 0; i < listed.count; i++) {
        struct loaded *loaded = &listed.objects[i];
        root = i > last ? i : root;
        loaded->root = root;
        listed.initial = root ? listed.initial : i + 1;
        loaded->first_need = used;
        const char *name = NULL;
        for (int n = 0; used < 8 * MAX_OBJECTS && (name = object_needs(&loaded->object, n)); n++) {
            int need = need_find(name);
            if (need == NO_OBJECT)
                continue;
            needs[used++] = (int16_t)need;
            listed.objects[need].is_needed = true;
            last = need > last ? need : last;
        }
        loaded->need_count = used - loaded->first_need;
    }
}

static int object_list(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct loaded *loaded = &listed.objects[listed.count];
    *loaded = (struct loaded){object_read(info)};
    loaded->is_ours = object_find(&loaded->object, "blasmux_version") != NULL;
    if (object_holds(&loaded->object, &listed))
        listed.self = listed.count;
    return ++listed.count == MAX_OBJECTS;
}

struct visitor {
    void (*visit)(struct process *process, void *argument);
    void *argument;
};

/* A dl_iterate_phdr callback that runs once. It rebuilds the list if that has changed. */
static int visitor_run(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct visitor *visitor = data;
    /* dlpi_adds and dlpi_subs are compared separately. glibc's dlpi_subs falls at a dlmopen, so
     * their sum can return to an earlier value. */
    static uint64_t additions;
    static uint64_t removals;
    if (additions != info->dlpi_adds || removals != info->dlpi_subs) {
        additions = info->dlpi_adds;
        removals = info->dlpi_subs;
        listed.version++;
        listed.count = 0;
        dl_iterate_phdr(object_list, NULL);
        needs_link();
    }
    visitor->visit(&listed, visitor->argument);
    return 1;
}

void process_visit(void (*visit)(struct process *process, void *argument), void *argument)
{
    visit_lock();
    dl_iterate_phdr(visitor_run, &(struct visitor){visit, argument});
    visit_unlock();
}

void closure_build(const struct process *process, int object, struct closure *closure)
{
    static bool seen[MAX_OBJECTS];
    memset(seen, 0, (size_t)process->count);
    closure->members[0] = (int16_t)object;
    closure->count = 1;
    seen[object] = true;
    for (int i = 0; i < closure->count; i++) {
        const struct loaded *loaded = &process->objects[closure->members[i]];
        for (int n = loaded->first_need; n < loaded->first_need + loaded->need_count; n++) {
            if (!seen[needs[n]])
                closure->members[closure->count++] = needs[n];
            seen[needs[n]] = true;
        }
    }
}

int closure_index(const struct closure *closure, int object)
{
    for (int i = 0; i < closure->count; i++)
        if (closure->members[i] == object)
            return i;
    return NO_OBJECT;
}
