/* A trial: one ScaLAPACK call with random flags, dimensions and layouts, and the check of its
 * result. */
#pragma once

#include "tests/scalapack/array.h"

enum { OPERANDS = 3 };

enum judge {
    BY_SCALAPACK, /* the outputs must match those of the program's own routine */
    BY_EIGENPAIRS,
    BY_SINGULAR_TRIPLES
};

struct tested_routine {
    const char *names[2]; /* real and complex; NULL if there is none */
    /* A letter for each argument or group of arguments: see argument_add. Each letter is also an
     * index in trial.values. */
    const char *arguments;
    /* A string for each of A, B and C. Its first two letters index the numbers of rows and columns
     * in trial.values. Any of these traits follow:
     *
     * t or b: that flag transposes the operand. u: it is a triangle. d: its diagonal may be a unit
     * one. p: it needs pivoting. o: it is only written. r: ScaLAPACK wants its rows laid out like
     * A's. =: ScaLAPACK wants both rows and columns laid out like A's. 1: it starts at its array's
     * first element, since ScaLAPACK 2.2.1 fails otherwise. */
    const char *operands[OPERANDS];
    enum judge judge;
};

/* Ends with a row that has no arguments. */
extern const struct tested_routine tested_routines[];

struct trial {
    const struct tested_routine *tested;
    const struct blacs_grid *grid;
    char type;
    const char *spoil; /* which input to make bad (see layouts.c), or "" */
    bool cornered;     /* operands fill their arrays, which start on the first rank */
    int values[128];   /* flags and dimensions, indexed by their letters */
    struct array arrays[OPERANDS];
    double complex *inputs[OPERANDS]; /* dense, and with both triangles */
    int *pivots;
    void *spectrum;
    double bounds[2];
    int info, found[2];
};

/* Fills in a random trial, the same on every rank of the grid. Each dimension is `size` to `size` +
 * 9, or small if `size` is 0. */
void trial_randomise(struct trial *trial, int size);

/* Makes a workspace query, if the routine has workspaces, and then the call. */
void trial_call(struct trial *trial, void (*routine)(void));

/* Whether ScaLAPACK lets only some of the ranks make this call. */
bool trial_may_be_partial(const struct trial *trial);

/* Collective. Each returns a description of what is wrong, or NULL. */
const char *trial_compare(const struct trial *trial, const struct trial *expected);
const char *trial_judge_spectrum(const struct trial *trial);
