/* latency N: times single DGEMM calls of order N for a second, and prints the median and the 99th
 * percentile in seconds. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "bench/task.h"
#include "bench/times.h"

enum { MAX_CALLS = 100000 };

int main(int argc, char **argv)
{
    static int64_t times_ns[MAX_CALLS];
    int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    struct task task;
    static struct operands operands = {malloc, free};
    if (n < 1 || !task_parse(&task, "dgemm", "NN", n, n, n, 0)) {
        fputs("usage: latency N\n", stderr);
        return EXIT_FAILURE;
    }
    task_prepare(&task, &operands);
    for (int i = 0; i < 20; i++)
        task_run(&task, &operands, true);
    size_t count = 0;
    for (int64_t end_ns = clock_now_ns() + SECOND; count < MAX_CALLS && clock_now_ns() < end_ns;) {
        int64_t start_ns = clock_now_ns();
        task_run(&task, &operands, false);
        times_ns[count++] = clock_now_ns() - start_ns;
    }
    printf("%.9f\n", times_percentile(times_ns, count, 50));
    printf("%.9f\n", times_percentile(times_ns, count, 99));
    return EXIT_SUCCESS;
}
