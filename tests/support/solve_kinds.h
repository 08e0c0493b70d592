/* What the files that set up and check each family of LAPACK routines share. */
#pragma once

#include "tests/support/solve.h"
#include "tests/support/solve_dense.h"

enum { A, B, C, D, E, ARRAYS };

/* One run of the routine, by blasmux (`ours`) or OpenBLAS (`theirs`). Integers have 64 bits, which
 * on a little-endian machine also read as 32. */
struct run {
    char *data[ARRAYS];
    int64_t *integers; /* pivots, or another list of integers that the routine returns */
    int64_t info, count;
    float complex best_length;
};

struct solve {
    struct solve_spec spec;
    const struct kind *kind;
    struct array arrays[ARRAYS];
    struct run ours, theirs;
    double low, high, tolerance, rcond;
    int64_t first, last;
    bool offloaded;
    struct dense solutions;     /* X, from which a family's B = A X was made */
    struct decomposition exact; /* of A, in long double; computed on first use */
};

/* `arguments` has a letter for each of the routine's, but for `info`:
 *   u t j J S g R   uplo, trans, job, job_right, side, diag, range     N   the letter N
 *   n r k T         n, nrhs, k, problem                                V   a range's five bounds
 *   A to E          an array and its ld          a to e   an array alone;  f   d, if it is real
 *   p M o           the run's integers, its count, and rcond
 *   w x z           work, rwork if complex, and iwork, with lengths;  y q   the last two without */
struct kind {
    const char *names[2]; /* real and complex */
    const char *arguments;
    void (*make)(struct solve *solve);
    const char *(*check)(const struct solve *solve);
    struct errors (*errors)(struct solve *solve, const struct run *run);
    bool can_fail, takes_factors;
    bool overreads; /* OpenBLAS reads one column past its matrices, so they get no guard page */
};

/* Allocates zeroed memory, with slack after its end for OpenBLAS to read. */
void *solve_allocate(size_t bytes);

/* OpenBLAS's own routine. */
void (*solve_reference(const struct solve *solve))(void);
void solve_call(void (*routine)(void), const struct solve *solve, struct run *run);

/* Makes an array of random elements. `part` is 0, 'U' or 'L'. */
struct array *solve_array(struct solve *solve, int which, int rows, int cols, char part);
struct array *solve_reals(struct solve *solve, int which, int count);

/* Fills an array with a dense matrix that has the spec's spectrum; a Hermitian one in a triangle.
 */
void spectrum_impose(struct solve *solve, struct array *array);

enum form_wanted { WANT_GENERAL, WANT_HERMITIAN, WANT_DEFINITE, WANT_FACTOR /* Cholesky's */ };

/* Both do nothing unless the spec has a family. family_impose fills an array with a matrix of that
 * family. family_right_sides_impose then sets `sides` to A X for a random X, which it keeps in
 * solve->solutions. */
void family_impose(struct solve *solve, struct array *array, enum form_wanted form);
void family_right_sides_impose(struct solve *solve, struct array *sides);

/* The array as a dense matrix, with zeros outside its triangle, and ones on a unit diagonal. */
struct dense dense_of(const struct array *array, const char *data);

/* Puts the spec's flaw into the middle of an array. */
void solve_flaw_insert(const struct solve *solve, struct array *array);

/* Runs OpenBLAS's routine `name`, such as "getrf", on the arrays of `ours`, to turn them into
 * factors. */
void solve_prepare(struct solve *solve, const char *name, int n, int nrhs);

/* An element of a matrix as it was given. A triangle stands for a Hermitian matrix. */
double complex solve_given(const struct solve *solve, int which, int row, int col);

/* An element of a list of real results. */
double solve_value(const struct solve *solve, const struct run *run, int which, int index);

int64_t solve_count(const struct solve *solve);
int64_t solve_integer(const struct solve *solve, int index);

/* The relative error that is allowed in this array: 16 (8 + rows) eps. */
double solve_bound(const struct array *array);

/* Whether an array is near OpenBLAS's, and its surroundings are intact. */
bool solve_agrees(const struct solve *solve, int which);

/* Compares every array and pivot with OpenBLAS's. It suits routines whose results are unique,
 * unlike eigenvectors. */
const char *direct_check(const struct solve *solve);

void getrf_make(struct solve *solve);
void getrs_make(struct solve *solve);
void gesv_make(struct solve *solve);
void potrf_make(struct solve *solve);
void potrs_make(struct solve *solve);
void posv_make(struct solve *solve);
void heev_make(struct solve *solve);
const char *heev_check(const struct solve *solve);
void geqrf_make(struct solve *solve);
void getri_make(struct solve *solve);
void potri_make(struct solve *solve);
void trtri_make(struct solve *solve);
void trtrs_make(struct solve *solve);
void heevx_make(struct solve *solve);
void hegv_make(struct solve *solve);
void hegvx_make(struct solve *solve);
void hegst_make(struct solve *solve);
void ungqr_make(struct solve *solve);
void unmqr_make(struct solve *solve);
void gels_make(struct solve *solve);
void gesvd_make(struct solve *solve);
void gesdd_make(struct solve *solve);
void gelss_make(struct solve *solve);
void geev_make(struct solve *solve);
const char *heevr_check(const struct solve *solve);
const char *heevx_check(const struct solve *solve);
const char *svd_check(const struct solve *solve);
const char *gelsd_check(const struct solve *solve);
const char *gelss_check(const struct solve *solve);
const char *geev_check(const struct solve *solve);

/* These give plain ratios, not yet in units of eps. */
struct errors getrf_errors(struct solve *solve, const struct run *run);
struct errors getrs_errors(struct solve *solve, const struct run *run);
struct errors gesv_errors(struct solve *solve, const struct run *run);
struct errors getri_errors(struct solve *solve, const struct run *run);
struct errors potrf_errors(struct solve *solve, const struct run *run);
struct errors potrs_errors(struct solve *solve, const struct run *run);
struct errors posv_errors(struct solve *solve, const struct run *run);
struct errors potri_errors(struct solve *solve, const struct run *run);
struct errors trtri_errors(struct solve *solve, const struct run *run);
struct errors trtrs_errors(struct solve *solve, const struct run *run);
struct errors geqrf_errors(struct solve *solve, const struct run *run);
struct errors ungqr_errors(struct solve *solve, const struct run *run);
struct errors unmqr_errors(struct solve *solve, const struct run *run);
struct errors gels_errors(struct solve *solve, const struct run *run);
struct errors heev_errors(struct solve *solve, const struct run *run);
struct errors heevx_errors(struct solve *solve, const struct run *run);
struct errors hegst_errors(struct solve *solve, const struct run *run);
struct errors svd_errors(struct solve *solve, const struct run *run);
struct errors gelss_errors(struct solve *solve, const struct run *run);
struct errors geev_errors(struct solve *solve, const struct run *run);
