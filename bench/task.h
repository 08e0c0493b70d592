/* One kind of BLAS call, on operands that a thread keeps from call to call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum family { GEMM, SYMM, SYRK, SYR2K, TRMM, TRSM };

struct task {
    void (*routine)(void);
    enum family family;
    char type; /* s, d or z */
    char side, uplo, trans_a, trans_b;
    int m, n, k;
    double beta;
};

struct operands {
    void *(*allocate)(size_t);
    void (*release)(void *);
    void *blocks[3], *starts[3];
    void *data[3]; /* for the present call: see inputs_slide */
    size_t bytes[3], slides[2];
    bool single;
    uint64_t seed;
};

/* `flags` are the letters of the routine's arguments, and may end in r for a row-major call.
 * A unit diagonal is ignored. Returns false for an unknown routine. */
bool task_parse(struct task *task, const char *routine, const char *flags, int m, int n, int k,
                double beta);

double task_flops(const struct task *task);

/* Makes the operands large enough, and fills what is new with random numbers. */
void task_prepare(const struct task *task, struct operands *operands);

/* Changes every element of the inputs, and makes the call. With `check`, ends the process if a
 * sampled element of the result is wrong. */
void task_run(const struct task *task, struct operands *operands, bool check);
