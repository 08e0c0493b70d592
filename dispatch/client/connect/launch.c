/* Starts blasmuxd. The server is our grandchild. Its parent is a clone with no exit signal, which
 * wait() does not see; it ends at once, and leaves the server to init. Both share our memory until
 * they exec or end, so a large program pays nothing for a fork and runs no fork handlers. */
#include "client/connect/launch.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "client/host/memory.h"
#include "protocol/message.h"

#define STACK_BYTES (64 * KIB)
/* A driver can be slow to start, and NVIDIA's libraries may be on a slow file system. */
#define ANSWER_TIMEOUT_NS (120 * SECOND)
/* The sanitizers' wrappers and their stack bookkeeping do not expect a borrowed address space. */
#define BARE __attribute__((no_sanitize("address", "thread", "undefined")))
extern int bare_clone(int (*run)(void *), void *stack, int flags, void *argument,
                      ...) __asm__("__clone");

enum { MAX_ARGUMENTS = 9, LEVELS_UP = 2 };

static char server_path[PATH_MAX];

/* Of the file that holds this code, for the thread that has just found it. */
static _Thread_local const char *own_path;

/* The library may be in lib or in lib/blasmux. */
static void server_find(void)
{
    char directory[PATH_MAX - sizeof "/bin/blasmuxd"];
    snprintf(directory, sizeof directory, "%s", own_path);
    struct stat home = {0};
    struct stat found;
    char *slash = NULL;
    for (int level = 0; level <= LEVELS_UP && (slash = strrchr(directory, '/')); level++) {
        *slash = '\0';
        if (level == 0)
            stat(directory, &home);
        snprintf(server_path, sizeof server_path, "%s%s/blasmuxd", directory, level ? "/bin" : "");
        /* Further up, anyone might have put a program of that name. */
        if (stat(server_path, &found) == 0 && (found.st_uid == home.st_uid || found.st_uid == 0))
            return;
    }
    server_path[0] = '\0';
}

static atomic_bool path_is_known;

static bool mapping_is_ours(uintptr_t start, uintptr_t end, const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if ((uintptr_t)server_find < start || (uintptr_t)server_find >= end)
        return false;
    own_path = path;
    pthread_once(&once, server_find);
    path_is_known = true;
    return true;
}

/* Reading the mappings takes a descriptor, and so may fail now and work later. */
const char *launch_path(void)
{
    return path_is_known || host_find_mapping(mapping_is_ours) ? server_path : "";
}

struct launch {
    const char *arguments[MAX_ARGUMENTS];
    char **environment;
    char *stack;
    int output;
    pid_t pid;
    int error;
};

BARE static int server_become(void *argument)
{
    struct launch *launch = argument;
    syscall(SYS_dup3, launch->output, STDOUT_FILENO, 0);
    syscall(SYS_execve, server_path, launch->arguments, launch->environment);
    launch->error = errno;
    return 1;
}

BARE static int parent_become(void *argument)
{
    struct launch *launch = argument;
    launch->pid = bare_clone(server_become, launch->stack + STACK_BYTES,
                             CLONE_VM | CLONE_VFORK | SIGCHLD, launch);
    if (launch->pid < 0)
        launch->error = errno;
    return 0;
}

static int launch_with(struct launch *launch, char *const *given)
{
    size_t count = 0;
    while (given && given[count])
        count++;
    size_t bytes = 2 * STACK_BYTES + (count + 1) * sizeof(char *);
    launch->stack = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (launch->stack == MAP_FAILED)
        return -errno;
    char **kept = launch->environment = (char **)(launch->stack + 2 * STACK_BYTES);
    for (size_t i = 0; i < count && given[i]; i++)
        if (strncmp(given[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            *kept++ = given[i];

    /* The program's handlers must not run in the clones. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int parent =
        bare_clone(parent_become, launch->stack + 2 * STACK_BYTES, CLONE_VM | CLONE_VFORK, launch);
    if (parent < 0)
        launch->error = errno;
    else
        waitpid(parent, NULL, (int)__WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    munmap(launch->stack, bytes);
    return -launch->error;
}

struct launched launch(const char *const *arguments, char *const *environment)
{
    int ends[2];
    if (!*launch_path())
        return (struct launched){path_is_known ? -ENOENT : -errno};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct launched){-errno};
    int ours = descriptor_raise(ends[0]);
    struct launch launch = {.arguments = {server_path}, .output = descriptor_raise(ends[1])};
    for (int i = 0; arguments[i]; i++)
        launch.arguments[i + 1] = arguments[i];
    int error = ours < 0 || launch.output < 0 ? -EMFILE : launch_with(&launch, environment);
    if (launch.output >= 0)
        close(launch.output);
    if (error && ours >= 0)
        close(ours);
    return (struct launched){error ? error : ours, launch.pid};
}

/* The new process starts in the program's process group, and then leaves it. So it can get the
 * SIGSTOP that suspends the job, and miss the SIGCONT. While its output is open, the pid is still
 * its own. */
bool launch_await(struct launched launched)
{
    int ready = poll(&(struct pollfd){launched.output, POLLIN}, 1, 20);
    if (ready == 0 && launched.pid > 0)
        kill(launched.pid, SIGCONT);
    return ready > 0;
}

int launch_receive(struct launched launched, void *message, size_t bytes)
{
    struct stopwatch stopwatch = stopwatch_start();
    while (!launch_await(launched) &&
           stopwatch_tick(&stopwatch, clock_now_ns()) < ANSWER_TIMEOUT_NS)
        continue;
    return message_receive(launched.output, message, bytes, NULL, 0);
}
