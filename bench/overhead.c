/* overhead [dgemm|dgemv|ddot|dcopy [EDGE]]: prints the seconds that one small call takes in
 * OpenBLAS, and then through the preloaded library. EDGE is the order of the matrices or the length
 * of the vectors, 8 by default. DCOPY's source is strided.
 *
 * The overhead is smaller than the variation between two processes. So one process alternates
 * batches of both on the same operands, and prints the medians. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "bench/task.h"
#include "bench/times.h"

enum { USUAL_EDGE = 8, MOST_EDGE = 64, BATCHES = 1001, BATCH_CALLS = 2000 };

static void dot_run(const struct task *task, struct operands *operands, bool check)
{
    typedef const void *in;
    const int one = 1;
    const double *x = operands->starts[0];
    double dot = ((double (*)(in, in, in, in, in))task->routine)(&task->n, x, &one, x, &one);
    if (check && !(dot >= x[0] * x[0])) {
        fputs("overhead: a dot product is wrong\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static void gemv_run(const struct task *task, struct operands *operands, bool check)
{
    typedef const void *in;
    const int one = 1;
    const double unit = 1;
    const double zero = 0;
    const double *a = operands->starts[0];
    static double y[MOST_EDGE];
    ((void (*)(in, in, in, in, in, in, in, in, in, void *, in, size_t))task->routine)(
        "T", &task->n, &task->n, &unit, a, &task->n, a, &one, &zero, y, &one, 1);
    if (check && !(y[0] >= a[0] * a[0])) {
        fputs("overhead: a matrix-vector product is wrong\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static void copy_run(const struct task *task, struct operands *operands, bool check)
{
    typedef const void *in;
    const int one = 1;
    const double *a = operands->starts[0];
    static double row[MOST_EDGE];
    ((void (*)(in, in, in, void *, in))task->routine)(&task->n, a, &task->n, row, &one);
    if (check && row[0] != a[0]) {
        fputs("overhead: a copy is wrong\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static const struct kind {
    const char *name, *symbol;
    void (*run)(const struct task *task, struct operands *operands, bool check);
} kinds[] = {{"dgemm", "dgemm_", task_run},
             {"dgemv", "dgemv_", gemv_run},
             {"ddot", "ddot_", dot_run},
             {"dcopy", "dcopy_", copy_run}};

int main(int argc, char **argv)
{
    static int64_t times_ns[2][BATCHES];
    static struct operands operands = {malloc, free};
    const struct kind *kind = kinds;
    while (argc > 1 && kind < kinds + LENGTH(kinds) && strcmp(argv[1], kind->name) != 0)
        kind++;
    if (kind == kinds + LENGTH(kinds)) {
        fprintf(stderr, "overhead: \"%s\" is not dgemm, dgemv, ddot or dcopy\n", argv[1]);
        return EXIT_FAILURE;
    }
    long edge = argc > 2 ? strtol(argv[2], NULL, 10) : USUAL_EDGE;
    if (edge < 1 || edge > MOST_EDGE) {
        fprintf(stderr, "overhead: the edge must be from 1 to %d\n", MOST_EDGE);
        return EXIT_FAILURE;
    }
    struct task tasks[2];
    void *openblas = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!openblas || !task_parse(&tasks[1], "dgemm", "NN", (int)edge, (int)edge, (int)edge, 0)) {
        fputs("overhead: OpenBLAS is missing\n", stderr);
        return EXIT_FAILURE;
    }
    tasks[0] = tasks[1];
    *(void **)&tasks[0].routine = dlsym(openblas, kind->symbol);
    *(void **)&tasks[1].routine = dlsym(RTLD_DEFAULT, kind->symbol);
    if (tasks[0].routine == tasks[1].routine) {
        fputs("overhead: no other BLAS is preloaded\n", stderr);
        return EXIT_FAILURE;
    }
    task_prepare(&tasks[0], &operands);
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int side = 0; side < 2; side++) {
            kind->run(&tasks[side], &operands, true);
            int64_t start_ns = clock_now_ns();
            for (int i = 0; i < BATCH_CALLS; i++)
                kind->run(&tasks[side], &operands, false);
            times_ns[side][batch] = clock_now_ns() - start_ns;
        }
    }
    for (int side = 0; side < 2; side++)
        printf("%g\n", times_percentile(times_ns[side], BATCHES, 50) / BATCH_CALLS);
    return EXIT_SUCCESS;
}
