/* Each context is opened by a thread of its own, which ends with the attempt. The program runs on
 * meanwhile and may call setenv, so that thread gets a copy of the environment and never reads
 * `environ`. */
#include "client/offload/context_ahead.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/connect/launch.h"
#include "client/host/thread.h"

/* The thread's argument: one mapping of `bytes` bytes, in which the strings follow the
 * NULL-terminated `environment`. base/file.h says why it does not come from malloc. */
struct connect_task {
    size_t bytes;
    struct context_entry *entry;
    char *environment[];
};

static struct connect_task *connect_task_make(struct context_entry *entry)
{
    size_t count = 0;
    size_t bytes = sizeof(struct connect_task) + sizeof(char *);
    for (; environ && environ[count]; count++)
        bytes += sizeof(char *) + strlen(environ[count]) + 1;
    struct connect_task *task =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (task == MAP_FAILED)
        return NULL;
    task->bytes = bytes;
    task->entry = entry;
    /* Bounded copies: another thread may have changed a variable since `bytes` was summed. */
    char *text = (char *)&task->environment[count + 1];
    for (size_t i = 0; i < count && environ[i]; i++) {
        char *end = memccpy(text, environ[i], '\0', bytes - (size_t)(text - (char *)task));
        if (!end)
            break;
        task->environment[i] = text;
        text = end;
    }
    return task;
}

static void *entry_open_in_background(void *argument)
{
    struct connect_task *task = argument;
    pthread_setname_np(pthread_self(), "blasmux connect");
    /* Outside the C locale, strerror would read LANGUAGE from the environment. */
    uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    entry_open(task->entry, task->environment, NULL);
    munmap(task, task->bytes);
    return NULL;
}

enum reason context_open_ahead(int gpu)
{
    if (contexts_count(ENTRY_OPENING_AHEAD, gpu) || contexts_count(ENTRY_OPENING, gpu))
        return REASON_STARTING;
    struct context_entry *entry = entry_reserve(gpu, ENTRY_OPENING_AHEAD);
    if (!entry)
        return REASON_LIMIT;
    /* Fill launch_path's cache here. Its search uses thread-local data, for which a new thread
     * might call malloc. */
    launch_path();
    struct connect_task *task = connect_task_make(entry);
    if (task && host_thread_start(entry_open_in_background, task) == 0)
        return REASON_STARTING;
    if (task)
        munmap(task, task->bytes);
    entry_cancel(entry);
    return REASON_NO_SERVER;
}
