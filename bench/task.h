/* The level-3 call that a benchmark repeats, and the operands that a thread keeps for it. */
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
    void *blocks[3], *starts[3]; /* of A, B and C: as allocated, and as aligned */
    void *data[3];               /* the current call's matrices: see inputs_slide */
    size_t bytes[3], slides[2];  /* `slides`: data - starts of A and B, in units of SLIDE_BYTES */
    bool single;                 /* the random numbers are floats, not doubles */
    uint64_t seed;
};

/* `flags` has the routine's flag letters in the order of its arguments, and ends in r for a
 * row-major call. The flag for a unit diagonal is ignored. Returns false for an unknown routine. */
bool task_parse(struct task *task, const char *routine, const char *flags, int m, int n, int k,
                double beta);

double task_flops(const struct task *task);

/* Grows the operands to fit the task. Fills them with random numbers if they are new, or the
 * precision has changed. */
void task_prepare(const struct task *task, struct operands *operands);

/* Changes every element of the inputs, and makes the call. With `check`, ends the process if a
 * sampled element of the result is wrong. */
void task_run(const struct task *task, struct operands *operands, bool check);
