/* A LAPACK call, checked against OpenBLAS's: factors and solutions directly, vectors by their
 * residual. Operands are laid out as in problem.h. */
#pragma once

#include <pthread.h>

#include "tests/support/problem.h"

/* A defect that is put into the middle of a matrix, with which the call must go as LAPACK's
 * does. */
enum flaw { FLAW_NONE, FLAW_SINGULAR, FLAW_NAN, FLAW_HUGE, FLAW_SUBNORMAL };

/* The eigenvalues or singular values that a matrix is given. */
enum spectrum {
    SPECTRUM_ANY,
    SPECTRUM_DEGENERATE, /* a few small integers, many times each */
    SPECTRUM_GRADED,     /* from 1 down past the rounding error */
    SPECTRUM_DEFICIENT,  /* half of them are 0 */
    SPECTRUM_COUNT
};

/* Families of test matrices: see solve_families.c. Those before FAMILY_FIRST_HARD are ordinary. */
enum family {
    FAMILY_NONE,
    FAMILY_RANDOM,
    FAMILY_LAPLACIAN,
    FAMILY_PLANE_WAVE,
    FAMILY_KERNEL,
    FAMILY_COVARIANCE,
    FAMILY_GRAPH,
    FAMILY_GAUSSIAN_BASIS,
    FAMILY_GRADED_ROWS,
    FAMILY_GRADED_COLUMNS,
    FAMILY_GRADED_BOTH,
    FAMILY_GRADED_TRIDIAGONAL,
    FAMILY_RANK_DEFICIENT,
    FAMILY_CLUSTERED,
    FAMILY_BLOCK_SCALED,
    FAMILY_UNDERFLOWING,
    FAMILY_NEARLY_SINGULAR,
    FAMILY_COUNT,
    FAMILY_FIRST_HARD = FAMILY_GRADED_ROWS
};

const char *family_name(enum family family);

/* One call to make. A field that is 0 gets the default of spec_complete. */
struct solve_spec {
    const char *routine; /* "dgesv" */
    int n, nrhs;         /* where A need not be square, its rows and its columns */
    char uplo, trans, job;
    int padding;
    enum flaw flaw; /* with a flaw, every bit must be as OpenBLAS leaves it */
    const char *prefix, *suffix;
    unsigned seed;
    int k; /* reflectors; or in least squares, right-hand sides */
    char side, diag;
    char job_right; /* with `job`, for gesvd. 'V' stands for 'S' */
    char range;     /* 'A', 'I', 'V', or 'E' for an empty 'V' */
    int problem;
    enum spectrum spectrum;
    bool unguarded;     /* it may run on OpenBLAS, whose complex kernels read past a vector's end */
    enum family family; /* for solve_compare; it takes the place of the spectrum */
    double severity;    /* of a hard family, from 0 to 1 */
    pthread_barrier_t *start; /* if given, the call waits on this barrier first */
};

/* Every routine, in each of its four types. */
int lapack_routine_count(void);
const char *lapack_routine(int index);

bool solve_is_known(const char *routine);

/* Whether FLAW_SINGULAR makes the routine give an `info`. */
bool solve_can_fail(const char *routine);

/* Whether the routine's A is the result of another routine, and so cannot be given a flaw. */
bool solve_takes_factors(const char *routine);

/* A spec with random flags, and random dimensions of at most `largest`. */
struct solve_spec solve_spec_random(const char *routine, int largest, unsigned *seed);

/* Makes the call through blasmux and through OpenBLAS, and compares them. Returns NULL, or a text
 * that says what is wrong and lasts until this thread's next solve_run. */
const char *solve_run(struct solve_spec spec);

/* A hash of the arrays and the count that this thread's last solve_run got from blasmux. */
unsigned long solve_digest(void);

/* Errors in units of eps. Those that do not apply to a routine are 0. */
struct errors {
    double residual, orthogonality, values, solution;
};

struct comparison {
    bool infos_agree;
    struct errors ours, theirs; /* if both runs succeeded */
};

/* Runs blasmux and OpenBLAS on a matrix of the spec's family, and measures the errors of both. The
 * spec may ask only for a whole spectrum, the first min(m, n) singular vectors on both sides or
 * none, and least squares without a transpose. It is not thread-safe. Without `measures`, OpenBLAS
 * is not run, and is taken to succeed. */
struct comparison solve_compare(struct solve_spec spec, bool measures);

/* Whether each error is within 100 times OpenBLAS's, or 100 eps. */
bool comparison_is_good(struct comparison comparison);
