/* A thread for each context, which ends when its attempt does. The program runs on meanwhile, and
 * may call setenv. So the thread has a copy of the environment, and never reads `environ`. */
#include "client/offload/context_ahead.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/connect/launch.h"
#include "client/host/thread.h"

/* One mapping, with the strings after the list. See base/file.h for why it is not malloc's. */
struct opening {
    size_t bytes;
    struct context_entry *entry;
    char *environment[];
};

static struct opening *opening_make(struct context_entry *entry)
{
    size_t count = 0;
    size_t bytes = sizeof(struct opening) + sizeof(char *);
    for (; environ && environ[count]; count++)
        bytes += sizeof(char *) + strlen(environ[count]) + 1;
    struct opening *opening =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (opening == MAP_FAILED)
        return NULL;
    opening->bytes = bytes;
    opening->entry = entry;
    /* Another thread of the program may have changed a variable since it was measured. */
    char *text = (char *)&opening->environment[count + 1];
    for (size_t i = 0; i < count && environ[i]; i++) {
        char *end = memccpy(text, environ[i], '\0', bytes - (size_t)(text - (char *)opening));
        if (!end)
            break;
        opening->environment[i] = text;
        text = end;
    }
    return opening;
}

static void *entry_open_in_background(void *argument)
{
    struct opening *opening = argument;
    pthread_setname_np(pthread_self(), "blasmux connect");
    /* In any other locale, strerror reads LANGUAGE. */
    uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    entry_open(opening->entry, opening->environment, NULL);
    munmap(opening, opening->bytes);
    return NULL;
}

enum reason context_open_ahead(int gpu)
{
    if (contexts_count(ENTRY_OPENING_AHEAD, gpu) || contexts_count(ENTRY_OPENING, gpu))
        return REASON_STARTING;
    struct context_entry *entry = entry_reserve(gpu, ENTRY_OPENING_AHEAD);
    if (!entry)
        return REASON_LIMIT;
    launch_path(); /* the first search uses thread-local data, which a new thread may malloc */
    struct opening *opening = opening_make(entry);
    if (opening && host_thread_start(entry_open_in_background, opening) == 0)
        return REASON_STARTING;
    if (opening)
        munmap(opening, opening->bytes);
    entry_cancel(entry);
    return REASON_NO_SERVER;
}
