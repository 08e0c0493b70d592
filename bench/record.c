/* Times every DGEMM of a process that switches between CPU and GPU, for record.py. It needs blasmux
 * preloaded.
 *
 *   record SIZE START_NS PHASE_NS PHASES
 *
 * PHASES has a letter for each phase: c for the CPU, or g for the GPU. The first phase starts at
 * START_NS on the monotonic clock, and each lasts PHASE_NS, so several processes switch together.
 * For each phase it prints a line with its calls' times in ns. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "bench/task.h"
#include "blasmux.h"

enum { MAX_CALLS = 1 << 20 };

/* The calls' times, with a 0 after each phase. */
static int64_t times_ns[MAX_CALLS];

int main(int argc, char **argv)
{
    enum blasmux_mode (*mode_set)(enum blasmux_mode) = NULL;
    *(void **)&mode_set = dlsym(RTLD_DEFAULT, "blasmux_set_mode");
    struct task task;
    int size = argc == 5 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (!mode_set || size < 1 || !task_parse(&task, "dgemm", "NN", size, size, size, 0)) {
        fputs("usage, with blasmux preloaded: record SIZE START_NS PHASE_NS PHASES\n", stderr);
        return 2;
    }
    struct operands operands = {malloc, free, .seed = 1};
    task_prepare(&task, &operands);
    mode_set(strchr(argv[4], 'g') ? BLASMUX_MODE_GPU : BLASMUX_MODE_CPU);
    int64_t end_ns = strtoll(argv[2], NULL, 10);
    do
        task_run(&task, &operands, true);
    while (clock_now_ns() < end_ns);

    int count = 0;
    for (const char *phase = argv[4]; *phase && count < MAX_CALLS; phase++, count++) {
        mode_set(*phase == 'g' ? BLASMUX_MODE_GPU : BLASMUX_MODE_CPU);
        end_ns += strtoll(argv[3], NULL, 10);
        for (int64_t now_ns = clock_now_ns(); now_ns < end_ns && count < MAX_CALLS - 1;) {
            task_run(&task, &operands, false);
            times_ns[count] = clock_now_ns() - now_ns;
            now_ns += times_ns[count++];
        }
    }
    for (int i = 0; i < count; i++)
        printf(times_ns[i] ? "%lld " : "\n", (long long)times_ns[i]);
    return EXIT_SUCCESS;
}
