/* Signals, descriptors and processor state that belong to the program. */
#include <fcntl.h>
#include <fenv.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "blasmux.h"
#include "tests/programs/host.h"
#include "tests/programs/lone_grid.h"

static atomic_int ticks;

static void tick_note(int signal_number)
{
    ticks += signal_number != 0;
}

void scenario_timer(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick_note}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (int i = 0; i < 10; i++)
        call_expecting("gpu");
    REQUIRE(ticks > 10);
}

void scenario_signals(void)
{
    int before = entries_count("/proc/self/task");
    call_expecting("gpu");
    REQUIRE(entries_count("/proc/self/task") > before);
    /* The program's only thread blocks SIGUSR1. If one of blasmux's threads took it, the process
     * would die. */
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    kill(getpid(), SIGUSR1);
    call_expecting("gpu");
    REQUIRE(sigtimedwait(&one, NULL, &(struct timespec){0}) == SIGUSR1);
}

void scenario_descriptors(void)
{
    enum { PAIRS = 8 };
    static struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 300, 300, 300, .allocate = {blasmux_malloc},
                                         .release = blasmux_free});
    problem_call(&problem);
    closefrom(STDERR_FILENO + 1);
    int ends[PAIRS][2];
    for (int i = 0; i < PAIRS; i++)
        REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends[i]) == 0);
    usleep(100000);
    problem_call(&problem);
    REQUIRE(!problem_check(&problem) && strcmp(blasmux_last_route(), "gpu") == 0);
    problem_free(&problem);
    for (int i = 0; i < 2 * PAIRS; i++) {
        char byte = 0;
        REQUIRE(fcntl(ends[i / 2][i % 2], F_GETFD) == 0 &&
                read(ends[i / 2][i % 2], &byte, 1) == -1);
    }
}

void scenario_closed_streams(void)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    void *memory = blasmux_malloc(1 << 20);
    call_expecting("gpu");
    REQUIRE(fcntl(STDIN_FILENO, F_GETFD) == -1 && fcntl(STDOUT_FILENO, F_GETFD) == -1);
    blasmux_free(memory);
}

void scenario_traps(void)
{
    const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;
    static struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 300, 280, 260, 0.5, .padding = 3});
    feclearexcept(FE_ALL_EXCEPT);
    int enabled = feenableexcept(traps) == -1 ? 0 : traps;
    for (int i = 0; i < 6; i++) {
        blasmux_set_mode(i % 2 ? BLASMUX_MODE_GPU : BLASMUX_MODE_AUTO);
        problem_call(&problem);
        REQUIRE(fegetexcept() == enabled && !fetestexcept(traps));
    }
    fedisableexcept(traps);
    REQUIRE(!problem_check(&problem) && strcmp(blasmux_last_route(), "gpu") == 0);
}

void scenario_quiet(void)
{
    int descriptors = entries_count("/proc/self/fd");
    int threads = entries_count("/proc/self/task");
    for (int i = 0; i < LEVEL_3_ROUTINES; i++)
        REQUIRE(!spec_run((struct spec){level_3_routines[i], 20, 20, 20}));
    REQUIRE(blasmux_counter("small") == LEVEL_3_ROUTINES &&
            blasmux_counter("cpu_calls") == LEVEL_3_ROUTINES);
    REQUIRE(entries_count("/proc/self/fd") == descriptors &&
            entries_count("/proc/self/task") == threads);
}

static int threads_at_start;

static void environment_hide(void)
{
    if (entries_count("/proc/self/task") > threads_at_start)
        environ = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* A pooled call connects on a background thread while its ranks gather. Once that thread exists,
 * `environ` is made unreadable, as it is for a moment inside setenv. At the end this prints
 * malloc's arenas. */
void scenario_background(void)
{
    char **given = environ;
    struct problem problem;
    problem_make(&problem, (struct spec){"dtrsm", 256, 256});
    threads_at_start = entries_count("/proc/self/task");
    lone_grid_solve(&problem, environment_hide);
    REQUIRE(environ != given);
    environ = given;
    REQUIRE(!problem_check(&problem) && strcmp(blasmux_last_route(), "gpu") == 0);
    REQUIRE(malloc_info(0, stdout) == 0);
    problem_free(&problem);
}
