/* Starts blasmuxd by a double fork, so the server is our grandchild. Its parent is a clone with no
 * exit signal, which the program's wait() does not see; it ends at once, and leaves the server to
 * init. Both share our memory until they exec or end, as after vfork, so a large program copies no
 * page tables and runs no fork handlers. */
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
/* The sanitizers' wrapper of clone and their stack bookkeeping do not expect a child that shares
 * our address space, so the clones bypass both. */
#define BARE __attribute__((no_sanitize("address", "thread", "undefined")))
extern int bare_clone(int (*run)(void *), void *stack, int flags, void *argument,
                      ...) __asm__("__clone");

enum { MAX_ARGUMENTS = 9, LEVELS_UP = 2 };

static char server_path[PATH_MAX];

/* The path of the file that holds this code. It is server_find's argument, which pthread_once
 * cannot pass. */
static _Thread_local const char *own_path;

/* Looks for blasmuxd beside the library, and then in bin up to LEVELS_UP directories higher, since
 * the library may be in lib or in lib/blasmux. */
static void server_find(void)
{
    char directory[PATH_MAX - sizeof "/bin/blasmuxd"];
    snprintf(directory, sizeof directory, "%s", own_path);
    struct stat library_directory = {0};
    struct stat found;
    char *slash = NULL;
    for (int level = 0; level <= LEVELS_UP && (slash = strrchr(directory, '/')); level++) {
        *slash = '\0';
        if (level == 0)
            stat(directory, &library_directory);
        snprintf(server_path, sizeof server_path, "%s%s/blasmuxd", directory, level ? "/bin" : "");
        /* It must belong to root or to the owner of the library's directory: further up, anyone
         * might have put a program of that name. */
        if (stat(server_path, &found) == 0 &&
            (found.st_uid == library_directory.st_uid || found.st_uid == 0))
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

/* A failure is not cached: reading the mappings takes a descriptor, and so may fail now and work
 * later. */
const char *launch_path(void)
{
    return path_is_known || host_find_mapping(mapping_is_ours) ? server_path : "";
}

/* What launch_with shares with the two clones, which write `pid` and `error`. */
struct clone_state {
    const char *arguments[MAX_ARGUMENTS];
    char **environment;
    char *stack;
    int output;
    pid_t pid;
    int error;
};

BARE static int server_exec(void *argument)
{
    struct clone_state *state = argument;
    syscall(SYS_dup3, state->output, STDOUT_FILENO, 0);
    syscall(SYS_execve, server_path, state->arguments, state->environment);
    state->error = errno;
    return 1;
}

BARE static int parent_run(void *argument)
{
    struct clone_state *state = argument;
    state->pid = bare_clone(server_exec, state->stack + STACK_BYTES,
                            CLONE_VM | CLONE_VFORK | SIGCHLD, state);
    if (state->pid < 0)
        state->error = errno;
    return 0;
}

static int launch_with(struct clone_state *state, char *const *given)
{
    size_t count = 0;
    while (given && given[count])
        count++;
    size_t bytes = 2 * STACK_BYTES + (count + 1) * sizeof(char *);
    state->stack = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (state->stack == MAP_FAILED)
        return -errno;
    char **kept = state->environment = (char **)(state->stack + 2 * STACK_BYTES);
    for (size_t i = 0; i < count && given[i]; i++)
        if (strncmp(given[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            *kept++ = given[i];

    /* The program's handlers must not run in the clones. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int parent =
        bare_clone(parent_run, state->stack + 2 * STACK_BYTES, CLONE_VM | CLONE_VFORK, state);
    if (parent < 0)
        state->error = errno;
    else
        waitpid(parent, NULL, (int)__WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    munmap(state->stack, bytes);
    return -state->error;
}

struct launched launch(const char *const *arguments, char *const *environment)
{
    int ends[2];
    if (!*launch_path())
        return (struct launched){path_is_known ? -ENOENT : -errno};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct launched){-errno};
    int ours = descriptor_raise(ends[0]);
    struct clone_state state = {.arguments = {server_path}, .output = descriptor_raise(ends[1])};
    for (int i = 0; arguments[i]; i++)
        state.arguments[i + 1] = arguments[i];
    int error = ours < 0 || state.output < 0 ? -EMFILE : launch_with(&state, environment);
    if (state.output >= 0)
        close(state.output);
    if (error && ours >= 0)
        close(ours);
    return (struct launched){error ? error : ours, state.pid};
}

/* The new process starts in the program's process group, and then leaves it. So it can get the
 * SIGSTOP that suspends the job, and miss the SIGCONT; we send it one. That is safe while its
 * output is open, since the pid cannot have been reused. */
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
