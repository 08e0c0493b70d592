/* Checks the report's timers when a thread is preempted at any point of starting or stopping one.
 *
 * The threads are coroutines, and the clock is a counter. timer.c is built with ThreadSanitizer's
 * instrumentation, so each of its atomic accesses calls a function here. At each such call, and
 * around each reading of the clock, a seeded random choice may switch threads. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/sizes.h"
#include "client/report/timer.h"

enum { TRIALS = 9000, THREADS = 3, CALLS = 3, STACK_BYTES = 1 << 16, MAX_TICKS = 1 << 16 };

/* What a trial's threads call. In a mixed trial, each call is large or not at random. */
static enum workload { LOAD_LARGE, LOAD_MIXED, LOAD_SAMPLED, LOAD_COUNT } workload;

static unsigned seed;
static int64_t now_ns;
static ucontext_t scheduler, threads[THREADS];
static int running;
static bool has_ended[THREADS];

/* The time charged to the calls, the longest call's time, and the ticks of the clock at which some
 * call was running. */
static struct times total;
static int64_t longest_ns;
static bool is_in_call[MAX_TICKS];

static void thread_may_switch(void)
{
    if (rand_r(&seed) % 5 == 0)
        swapcontext(&threads[running], &scheduler);
}

/* The symbols have reserved names, so the functions get them by asm labels. */
int clock_read(clockid_t clock, struct timespec *now) __asm__("__wrap_clock_gettime");
int64_t word_load(_Atomic int64_t *word) __asm__("__tsan_atomic64_load");
bool word_swap(_Atomic int64_t *word, int64_t *expected,
               int64_t value) __asm__("__tsan_atomic64_compare_exchange_strong");
bool word_swap_weak(_Atomic int64_t *word, int64_t *expected,
                    int64_t value) __asm__("__tsan_atomic64_compare_exchange_weak")
    __attribute__((alias("__tsan_atomic64_compare_exchange_strong")));
void nothing_do(void) __asm__("__tsan_init");
/* timer.c's plain accesses are to memory that no other thread sees. */
void plain_read(void) __asm__("__tsan_read8") __attribute__((alias("__tsan_init")));
void plain_write(void) __asm__("__tsan_write8") __attribute__((alias("__tsan_init")));

int clock_read(clockid_t clock, struct timespec *now)
{
    (void)clock;
    thread_may_switch();
    /* Two readings may be equal, as on a coarse clock. */
    now_ns += rand_r(&seed) % 20;
    *now = (struct timespec){.tv_nsec = now_ns};
    thread_may_switch();
    return 0;
}

int64_t word_load(_Atomic int64_t *word)
{
    thread_may_switch();
    return *word;
}

bool word_swap(_Atomic int64_t *word, int64_t *expected, int64_t value)
{
    thread_may_switch();
    return atomic_compare_exchange_strong(word, expected, value);
}

void nothing_do(void)
{
}

static void times_record(int64_t start_ns, struct times times)
{
    total.own_ns += times.own_ns;
    total.reason_ns += times.reason_ns;
    for (int64_t tick = start_ns; tick < times.end_ns; tick++)
        is_in_call[tick] = true;
}

static void calls_time(void)
{
    for (int i = 0; i < CALLS; i++) {
        bool is_large = workload == LOAD_LARGE || rand_r(&seed) % 2;
        struct timer timer;
        timer_start(&timer, is_large);
        struct times times = timer_stop(&timer, is_large, REASON_NO_DEVICE);
        times_record(timer.start_ns, times);
        longest_ns = max64(longest_ns, times.ns);
    }
}

/* After the first, a sample stands for so many calls that they fill the time since the last. */
static void calls_sample(void)
{
    struct timer_mark mark = {0};
    for (int i = 0; i < CALLS; i++) {
        struct timer timer;
        timer_start_sample(&timer);
        int64_t start_ns = i ? mark.end_ns : timer.start_ns;
        times_record(start_ns, timer_stop_sample(&timer, i ? MAX_TICKS : 1, &mark));
    }
}

static void thread_run(void)
{
    if (workload == LOAD_SAMPLED)
        calls_sample();
    else
        calls_time();
    has_ended[running] = true;
}

static void threads_run(void)
{
    static char stacks[THREADS][STACK_BYTES];
    for (running = 0; running < THREADS; running++) {
        getcontext(&threads[running]);
        threads[running].uc_stack = (stack_t){.ss_sp = stacks[running], .ss_size = STACK_BYTES};
        threads[running].uc_link = &scheduler;
        makecontext(&threads[running], thread_run, 0);
    }
    for (int ended = 0; ended < THREADS;) {
        running = rand_r(&seed) % THREADS;
        if (!has_ended[running]) {
            swapcontext(&scheduler, &threads[running]);
            ended += has_ended[running];
        }
    }
}

static const char *fault_find(void)
{
    int64_t in_calls_ns = 0;
    for (int64_t tick = 0; tick < now_ns; tick++)
        in_calls_ns += is_in_call[tick];
    if (total.own_ns > in_calls_ns)
        return "the calls were charged more time than they took together";
    if (total.own_ns < longest_ns)
        return "the calls were charged less time than the longest took";
    if (total.reason_ns > total.own_ns)
        return "the calls of one reason were charged more time than all calls";
    return NULL;
}

/* Each trial is a new process, so that its accounts start empty. */
int main(void)
{
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        if (fork() == 0) {
            seed = trial;
            workload = (enum workload)(trial % LOAD_COUNT);
            threads_run();
            const char *fault = fault_find();
            if (fault)
                printf("timers, trial %u: %s\n", trial, fault);
            exit(fault ? EXIT_FAILURE : EXIT_SUCCESS);
        }
        int status = 0;
        if (wait(&status) < 0 || status != 0)
            return EXIT_FAILURE;
    }
    printf("timers: %d orders of threads\n", TRIALS);
    return EXIT_SUCCESS;
}
