/* A LAPACK call, checked against OpenBLAS's: factors and solutions directly, eigenvectors by their
 * residual. Operands are laid out as in problem.h. */
#pragma once

#include "tests/support/problem.h"

enum flaw { FLAW_NONE, FLAW_SINGULAR, FLAW_NAN, FLAW_HUGE };

struct solve_spec {
    const char *routine; /* "dgesv" */
    int n, nrhs;         /* for getrf, nrhs is the number of columns */
    char uplo, trans, job;
    int padding;
    enum flaw flaw; /* with a flaw, every bit must be as OpenBLAS leaves it */
    const char *prefix, *suffix;
    unsigned seed;
};

extern const char *const lapack_routines[];
enum { LAPACK_ROUTINES = 28 };

struct solve_spec solve_draw(const char *routine, int largest, unsigned *seed);

/* NULL if all is right. The text lasts until this thread's next use. */
const char *solve_run(struct solve_spec spec);
