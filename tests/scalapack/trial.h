/* One call of ScaLAPACK's with drawn flags, sizes and layouts, and the judgement of its result. */
#pragma once

#include "tests/scalapack/array.h"

enum { OPERANDS = 3 };

enum judge {
    BY_SCALAPACK, /* everything is as the program's own routine leaves it */
    BY_EIGENPAIRS,
    BY_SINGULAR_TRIPLES
};

struct tested_routine {
    const char *names[2]; /* real and complex; NULL if there is none */
    /* A letter for each argument or group of them: see argument_add. Each is also a key of
     * `values`.
     */
    const char *arguments;
    /* Of A, B and C: the keys of the rows and the columns, and then any of these. t or b: that flag
     * transposes it. u: a triangle. d: whose diagonal may be left out. p: it needs pivoting. o: it
     * is only written. r: ScaLAPACK wants its rows laid out like A's. =: and all else. 1: it starts
     * its array, since ScaLAPACK 2.2.1 fails otherwise. */
    const char *operands[OPERANDS];
    enum judge judge;
};

/* Ends with a row that has no arguments. */
extern const struct tested_routine tested_routines[];

struct trial {
    const struct tested_routine *tested;
    const struct blacs_grid *grid;
    char type;
    const char *spoil; /* what to get wrong, or "" */
    bool cornered;     /* operands fill their arrays, which start on the first rank */
    int values[128];   /* flags and sizes */
    struct array arrays[OPERANDS];
    double complex *inputs[OPERANDS]; /* dense, and with both triangles */
    int *pivots;
    void *spectrum;
    double bounds[2];
    int info, found[2];
};

/* Draws a trial, the same on every rank of the team. A size of 0 draws the sizes too. */
void trial_randomise(struct trial *trial, int size);

/* Queries the workspaces, and calls. */
void trial_call(struct trial *trial, void (*routine)(void));

/* Whether ScaLAPACK lets only some of the ranks make this call. */
bool trial_may_be_partial(const struct trial *trial);

/* These give a fault, or NULL. All ranks of the team call them. */
const char *trial_compare(const struct trial *trial, const struct trial *expected);
const char *trial_judge_spectrum(const struct trial *trial);
