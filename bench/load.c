/* Generates BLAS load for contenders.py. It calls only the standard names, so LD_PRELOAD chooses
 * the library that is measured.
 *
 *   load THREADS [blasmux_malloc]
 *
 * It reads commands from standard input, and answers each with a line "rate FLOPS_PER_SECOND":
 *   row ROUTINE FLAGS M N K BETA   prepare the operands of this call; the rate is 0
 *   go SECONDS                     repeat the call for this long, and at least once */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "bench/task.h"

enum { MAX_THREADS = 64 };

/* From this many flops up, checking a call takes negligible time, so every call is checked. */
#define CHECKED_FLOPS 2e9

static struct task task;
static int64_t duration_ns;

static struct worker {
    pthread_t thread;
    struct operands operands;
    double rate;
} workers[MAX_THREADS];

static _Noreturn void fail(const char *what, const char *detail)
{
    fprintf(stderr, "load: %s: %s\n", what, detail);
    exit(EXIT_FAILURE);
}

/* `text` is "ROUTINE FLAGS M N K BETA". */
static void row_read(char *text)
{
    char *fields[6];
    for (int i = 0; i < 6; i++)
        if (!(fields[i] = strsep(&text, " ")))
            fail("too few fields", fields[0]);
    if (!task_parse(&task, fields[0], fields[1], (int)strtol(fields[2], NULL, 10),
                    (int)strtol(fields[3], NULL, 10), (int)strtol(fields[4], NULL, 10),
                    strtod(fields[5], NULL)))
        fail("unknown routine", fields[0]);
}

static void *worker_prepare(void *argument)
{
    struct worker *worker = argument;
    task_prepare(&task, &worker->operands);
    worker->rate = 0;
    return NULL;
}

static void *worker_run(void *argument)
{
    struct worker *worker = argument;
    double flops = task_flops(&task);
    /* Calls are made in batches of about 2e6 flops, so that reading the clock costs little. */
    int64_t batch = 1 + (int64_t)(2e6 / (flops + 1));
    int64_t calls = 0;
    int64_t start_ns = clock_now_ns();
    int64_t elapsed_ns = 0;
    do {
        for (int64_t call = 0; call < batch; call++)
            task_run(&task, &worker->operands, flops >= CHECKED_FLOPS);
        calls += batch;
        elapsed_ns = clock_now_ns() - start_ns;
    } while (elapsed_ns < duration_ns);
    worker->rate = (double)calls * flops / (double)elapsed_ns * 1e9;
    if (flops < CHECKED_FLOPS)
        task_run(&task, &worker->operands, true);
    return NULL;
}

/* Runs `run` on `count` threads, this one included, and returns the sum of their rates. */
static double workers_run(int count, void *(*run)(void *))
{
    for (int i = 1; i < count; i++)
        if (pthread_create(&workers[i].thread, NULL, run, &workers[i]) != 0)
            fail("cannot start", "a thread");
    run(&workers[0]);
    double rate = workers[0].rate;
    for (int i = 1; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        rate += workers[i].rate;
    }
    return rate;
}

int main(int argc, char **argv)
{
    int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    if (count < 1 || count > MAX_THREADS)
        fail("usage", "load THREADS [blasmux_malloc]");
    srandom((unsigned)getpid());
    for (int i = 0; i < count; i++) {
        struct operands *operands = &workers[i].operands;
        *operands = (struct operands){.seed = (uint64_t)random()};
        *(void **)&operands->allocate = dlsym(RTLD_DEFAULT, argc > 2 ? "blasmux_malloc" : "malloc");
        *(void **)&operands->release = dlsym(RTLD_DEFAULT, argc > 2 ? "blasmux_free" : "free");
        if (!operands->allocate)
            fail("not loaded", "blasmux_malloc");
    }
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line;
        const char *command = strsep(&rest, " ");
        bool go = strcmp(command, "go") == 0;
        if (!rest)
            fail("incomplete command", command);
        if (go && !task.routine)
            fail("no row comes before", command);
        if (go)
            duration_ns = (int64_t)(strtod(rest, NULL) * 1e9);
        else
            row_read(rest);
        printf("rate %.0f\n", workers_run(count, go ? worker_run : worker_prepare));
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
