/* Processes and threads that begin and end at awkward moments. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "blasmux.h"
#include "tests/programs/host.h"

enum { BUSY_THREADS = 3 };

static atomic_bool ending;
static atomic_int prepared;

/* Every call must run on the GPU, since the CPU library has faults of its own across fork and
 * exit. */
static void *calls_repeat(void *argument)
{
    struct problem *problem = argument;
    prepared++;
    while (!ending) {
        problem_call(problem);
        REQUIRE(!problem_check(problem) && strcmp(blasmux_last_route(), "gpu") == 0);
        pthread_testcancel();
    }
    return NULL;
}

static void busy_start(pthread_t threads[BUSY_THREADS])
{
    static struct problem problems[BUSY_THREADS];
    for (int i = 0; i < BUSY_THREADS; i++)
        problem_make(&problems[i], (struct spec){"dtrsm", 400, 400});
    problem_call(&problems[0]);
    for (int i = 0; i < BUSY_THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, calls_repeat, &problems[i]) == 0);
    while (prepared < BUSY_THREADS)
        usleep(1000);
}

void scenario_fork(void)
{
    pthread_t threads[BUSY_THREADS];
    static struct problem own;
    problem_make(&own, (struct spec){"dgemm", 300, 280, 260, 0.5});
    problem_call(&own);
    busy_start(threads);
    for (unsigned i = 0; i < 20; i++) {
        usleep(i * 700);
        int child = fork();
        problem_call(&own);
        REQUIRE(strcmp(blasmux_last_route(), "gpu") == 0 &&
                (child || blasmux_counter("gpu_calls") == 1));
        /* The sanitizer's allocator is not safe in the child of a threaded process. */
        REQUIRE(cabs(array_get(&own.operands[2], own.operands[2].data, 299, 279) -
                     array_get(&own.operands[2], own.expected, 299, 279)) < 1e-10);
        if (!child)
            _exit(EXIT_SUCCESS);
        child_must_succeed(child);
        REQUIRE(!problem_check(&own));
    }
    ending = true;
    for (int i = 0; i < BUSY_THREADS; i++)
        pthread_join(threads[i], NULL);
}

void scenario_fork_allocator(void)
{
    static struct problem problem;
    problem_make(&problem,
                 (struct spec){"dgemm", 300, 300, 300, .allocate = {blasmux_malloc, blasmux_malloc},
                               .release = blasmux_free});
    problem_call(&problem);
    struct array *a = &problem.operands[0];
    int gate[2];
    REQUIRE(pipe(gate) == 0);
    int child = fork();
    if (!child) {
        char go = 0;
        REQUIRE(read(gate[0], &go, 1) == 1);
        problem_call(&problem);
        REQUIRE(!problem_check(&problem));
        memset(problem.operands[1].data, 0, problem.operands[1].bytes);
        problem_free(&problem);
        exit(EXIT_SUCCESS);
    }
    memset(a->data, 0, a->bytes);
    REQUIRE(write(gate[1], "", 1) == 1);
    child_must_succeed(child);
    memcpy(a->data, a->before, a->bytes);
    problem_call(&problem);
    REQUIRE(!problem_check(&problem));
}

void scenario_exec(void)
{
    pthread_t threads[BUSY_THREADS];
    busy_start(threads);
    usleep(30000);
    execlp("bash", "bash", "-c", "! ls -l /proc/self/fd/ | grep -E 'memfd' && exec host call",
           NULL);
    require(false, "exec does not return", __LINE__);
}

void scenario_exit(void)
{
    pthread_t threads[BUSY_THREADS];
    busy_start(threads);
    usleep(30000);
}

void scenario_cancel(void)
{
    pthread_t threads[BUSY_THREADS];
    busy_start(threads);
    for (int i = 0; i < BUSY_THREADS; i++) {
        void *result = NULL;
        usleep(7000);
        REQUIRE(pthread_cancel(threads[i]) == 0 && pthread_join(threads[i], &result) == 0 &&
                result == PTHREAD_CANCELED);
    }
    call_expecting("gpu");
    /* A call that a cancelled thread had abandoned would still be active. */
    /* NOLINTNEXTLINE(cert-env33-c) */
    int status = system("sleep 0.2; blasmux status --json | grep -q '\"active\": 0,'");
    REQUIRE(status == 0);
}

static atomic_int child_signals;

static void child_note(int signal_number)
{
    child_signals += signal_number == SIGCHLD;
}

void scenario_children(void)
{
    sigaction(SIGCHLD,
              &(struct sigaction){.sa_handler = getenv("IGNORE_CHILDREN") ? SIG_IGN : child_note},
              NULL);
    call_expecting("gpu");
    usleep(100000);
    REQUIRE(child_signals == 0);
    REQUIRE(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

void scenario_main_thread_ends(void)
{
    int before = entries_count("/proc/self/task");
    call_expecting("gpu");
    REQUIRE(entries_count("/proc/self/task") > before);
    pthread_exit(NULL);
}

void scenario_helpers_return(void)
{
    int before = entries_count("/proc/self/task");
    for (int turn = 0; turn < 2; turn++) {
        call_expecting("gpu");
        REQUIRE(entries_count("/proc/self/task") > before);
        while (entries_count("/proc/self/task") > before)
            usleep(10000);
    }
}

/* The only report is the child's. */
void scenario_fork_devices(void)
{
    call_expecting("gpu");
    const char *devices = getenv("CHILD_DEVICES");
    int child = fork();
    if (!child && devices) {
        setenv("CUDA_VISIBLE_DEVICES", devices, true);
        call_expecting(*devices ? "gpu" : "no_device");
        return;
    }
    child_must_succeed(child);
    _exit(EXIT_SUCCESS);
}

typedef const void *in;
void scipy_dgemm_(in, in, in, in, in, in, in, in, in, in, in, in, in);
double ddot_(in, in, in, in, in);

/* No library has this name, so each call looks for one. */
static void *searches_repeat(void *unused)
{
    const int zero = 0;
    const int one = 1;
    double x = 0;
    for (; !ending; prepared = 1)
        scipy_dgemm_("N", "N", &zero, &zero, &zero, &x, &x, &one, &x, &one, &x, &x, &one);
    return unused;
}

void scenario_fork_during_search(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, searches_repeat, NULL) == 0);
    while (!prepared)
        usleep(1000);
    for (int i = 0; i < 200; i++) {
        int child = fork();
        if (!child) {
            const int one = 1;
            alarm(60);
            _exit(ddot_(&one, &(double){2}, &one, &(double){3}, &one) != 6);
        }
        child_must_succeed(child);
    }
    ending = true;
    pthread_join(thread, NULL);
}
