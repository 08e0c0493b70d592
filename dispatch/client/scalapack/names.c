/* The rows of ScaLAPACK's routines. */
#include "client/scalapack/names.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "routines/elpa_names.h"

enum { SIDE = ARG_FLAG + FLAG_SIDE, UPLO = ARG_FLAG + FLAG_UPLO, DIAG = ARG_FLAG + FLAG_DIAG };
enum { TRANS_A = ARG_FLAG + FLAG_TRANS_A, TRANS_B = ARG_FLAG + FLAG_TRANS_B };
enum { JOB = ARG_FLAG + FLAG_JOB, JOB_RIGHT = ARG_FLAG + FLAG_JOB_RIGHT };
enum { RANGE = ARG_FLAG + FLAG_RANGE };
enum { M = ARG_M, N = ARG_N, K = ARG_K, ALPHA = ARG_ALPHA, BETA = ARG_BETA, INFO = ARG_INFO };
enum { A = OPERAND_A, B, C, D };

_Static_assert((int)ARG_FAILURES < ARG_MATRIX && (int)ARG_LIMIT <= IF_REAL, "arguments collide");

#define VECTOR(operand) (ARG_DATA + operand)
#define MATRIX(operand) (ARG_MATRIX + operand), ARG_OTHER, ARG_OTHER, ARG_OTHER
#define RESULT(operand) (ARG_RESULT + operand), ARG_OTHER, ARG_OTHER, ARG_OTHER
#define WORK ARG_WORK, ARG_WORK_LENGTH
#define WORKS WORK, (ARG_REAL_WORK + IF_COMPLEX), (ARG_REAL_WORK_LENGTH + IF_COMPLEX)
#define INTEGER_WORK ARG_INTEGER_WORK, ARG_INTEGER_WORK_LENGTH

/* Each is a struct library_speed: a fraction of pdgemm's rate, and nanoseconds for each column. */
#define PRODUCT_SPEED 1, 0
#define TRIANGLE_SPEED 0.6, 0
#define CHOLESKY_SPEED 0.45, 2500
#define LU_SPEED 0.45, 25000
#define EIGEN_SPEED 0.2, 65000
#define SVD_SPEED 0.1, 130000

#define GEMM_ARGUMENTS TRANS_A, TRANS_B, M, N, K, ALPHA, MATRIX(A), MATRIX(B), BETA, MATRIX(C)
#define SYMM_ARGUMENTS SIDE, UPLO, M, N, ALPHA, MATRIX(A), MATRIX(B), BETA, MATRIX(C)
#define SYRK_ARGUMENTS UPLO, TRANS_A, N, K, ALPHA, MATRIX(A), BETA, MATRIX(C)
#define SYR2K_ARGUMENTS UPLO, TRANS_A, N, K, ALPHA, MATRIX(A), MATRIX(B), BETA, MATRIX(C)
#define TRMM_ARGUMENTS SIDE, UPLO, TRANS_A, DIAG, M, N, ALPHA, MATRIX(A), MATRIX(C)
#define BOUNDS ARG_LOW, ARG_HIGH, ARG_FIRST, ARG_LAST
#define SELECTION_ARGUMENTS                                                                      \
    BOUNDS, ARG_TOLERANCE, ARG_COUNT, ARG_VECTORS_FOUND, VECTOR(B), ARG_OTHER, MATRIX(C), WORKS, \
        INTEGER_WORK, ARG_FAILURES, ARG_CLUSTERS, ARG_GAPS, INFO
#define SYGST_ARGUMENTS ARG_PROBLEM, UPLO, M, MATRIX(A), MATRIX(D), ARG_SCALE
#define EIGEN_ALIGNMENT [A] = ALIGN_ARRAY, [C] = ALIGN_ARRAY, [D] = ALIGN_ARRAY
#define SYSTEM_ALIGNMENT [A] = ALIGN_BLOCKS, [C] = ALIGN_ROWS

static bool vectors_are_wanted(struct call *call)
{
    return call->job == 'V';
}

/* Translates p?gesvd's 'V', the first min(m, n) vectors, to the operation's 'S'. ScaLAPACK has no
 * letter for all vectors. */
static bool svd_prepare(struct call *call)
{
    bool valid = (call->job == 'V' || call->job == 'N') &&
                 (call->job_right == 'V' || call->job_right == 'N');
    call->job = call->job == 'V' ? 'S' : 'N';
    call->job_right = call->job_right == 'V' ? 'S' : 'N';
    return valid;
}

static int64_t panel_elements(const struct workspace_dimensions *d)
{
    return d->block * (d->rows + 1);
}

/* The least workspace of p?syevx, p?syevr and their relatives. For each row of A, the tridiagonal
 * solver takes `solver_per_row` elements, and the rest of the routine `extra_per_row`. */
static struct lengths selection_workspace(const struct workspace_dimensions *d,
                                          int64_t solver_per_row, int64_t extra_per_row)
{
    int64_t vectors = d->rows * d->cols;
    int64_t rest = (extra_per_row + divide_up(d->vectors, d->ranks)) * d->n;
    if (d->is_complex)
        return (struct lengths){
            {d->n + (d->vectors ? (d->rows + d->cols + d->block) * d->block : panel_elements(d)),
             max64(solver_per_row * d->n, vectors) + rest - d->n}};
    return (struct lengths){
        {max64(solver_per_row * d->n,
               d->vectors ? vectors + 2 * d->block * d->block : panel_elements(d)) +
         rest}};
}

static struct lengths heevx_least(const struct workspace_dimensions *dimensions)
{
    return selection_workspace(dimensions, 5, 5);
}

static struct lengths heevr_least(const struct workspace_dimensions *dimensions)
{
    return dimensions->vectors ? selection_workspace(dimensions, 18, 7)
                               : selection_workspace(dimensions, 12, 5);
}

static struct lengths hengst_least(const struct workspace_dimensions *dimensions)
{
    return (struct lengths){{max64(panel_elements(dimensions), 3 * dimensions->block)}};
}

const struct pooled_row pooled_rows[POOLED_COUNT] = {
    [POOLED_GEMM] = {{"gemm", "gemm"}, ROUTINE_GEMM, {GEMM_ARGUMENTS}, {PRODUCT_SPEED}},
    [POOLED_SYMM] = {{"symm", "symm"}, ROUTINE_SYMM, {SYMM_ARGUMENTS}, {TRIANGLE_SPEED}},
    [POOLED_HEMM] = {{NULL, "hemm"}, ROUTINE_HEMM, {SYMM_ARGUMENTS}, {TRIANGLE_SPEED}},
    [POOLED_SYRK] = {{"syrk", "syrk"}, ROUTINE_SYRK, {SYRK_ARGUMENTS}, {TRIANGLE_SPEED}},
    [POOLED_HERK] = {{NULL, "herk"}, ROUTINE_HERK, {SYRK_ARGUMENTS}, {TRIANGLE_SPEED}},
    [POOLED_SYR2K] = {{"syr2k", "syr2k"}, ROUTINE_SYR2K, {SYR2K_ARGUMENTS}, {TRIANGLE_SPEED}},
    [POOLED_HER2K] = {{NULL, "her2k"}, ROUTINE_HER2K, {SYR2K_ARGUMENTS}, {TRIANGLE_SPEED}},
    [POOLED_TRMM] = {{"trmm", "trmm"}, ROUTINE_TRMM, {TRMM_ARGUMENTS}, {TRIANGLE_SPEED}},
    [POOLED_TRSM] = {{"trsm", "trsm"}, ROUTINE_TRSM, {TRMM_ARGUMENTS}, {TRIANGLE_SPEED}},

    [POOLED_GETRF] = {{"getrf", "getrf"},
                      ROUTINE_GETRF,
                      {M, N, MATRIX(A), VECTOR(B), INFO},
                      {LU_SPEED},
                      {ALIGN_BLOCKS}},
    [POOLED_GETRS] = {{"getrs", "getrs"},
                      ROUTINE_GETRS,
                      {TRANS_A, M, N, MATRIX(A), VECTOR(B), MATRIX(C), INFO},
                      {TRIANGLE_SPEED},
                      {SYSTEM_ALIGNMENT}},
    [POOLED_GESV] = {{"gesv", "gesv"},
                     ROUTINE_GESV,
                     {M, N, MATRIX(A), VECTOR(B), MATRIX(C), INFO},
                     {LU_SPEED},
                     {SYSTEM_ALIGNMENT}},
    [POOLED_POTRF] = {{"potrf", "potrf"},
                      ROUTINE_POTRF,
                      {UPLO, M, MATRIX(A), INFO},
                      {CHOLESKY_SPEED},
                      {ALIGN_BLOCKS}},
    [POOLED_POTRS] = {{"potrs", "potrs"},
                      ROUTINE_POTRS,
                      {UPLO, M, N, MATRIX(A), MATRIX(C), INFO},
                      {TRIANGLE_SPEED},
                      {SYSTEM_ALIGNMENT}},
    [POOLED_POSV] = {{"posv", "posv"},
                     ROUTINE_POSV,
                     {UPLO, M, N, MATRIX(A), MATRIX(C), INFO},
                     {CHOLESKY_SPEED},
                     {SYSTEM_ALIGNMENT}},
    [POOLED_GETRI] = {{"getri", "getri"},
                      ROUTINE_GETRI,
                      {M, MATRIX(A), VECTOR(B), WORK, INTEGER_WORK, INFO},
                      {CHOLESKY_SPEED},
                      {ALIGN_BLOCKS}},
    [POOLED_POTRI] = {{"potri", "potri"},
                      ROUTINE_POTRI,
                      {UPLO, M, MATRIX(A), INFO},
                      {CHOLESKY_SPEED},
                      {ALIGN_BLOCKS}},
    [POOLED_TRTRI] = {{"trtri", "trtri"},
                      ROUTINE_TRTRI,
                      {UPLO, DIAG, M, MATRIX(A), INFO},
                      {CHOLESKY_SPEED},
                      {ALIGN_BLOCKS}},

    [POOLED_HEEV] = {{"syev", "heev"},
                     ROUTINE_HEEV,
                     {JOB, UPLO, M, MATRIX(A), VECTOR(B), RESULT(A), WORKS, INFO},
                     {EIGEN_SPEED},
                     {ALIGN_ARRAY},
                     .may_cross_nodes = true},
    [POOLED_HEEVD] = {{"syevd", "heevd"},
                      ROUTINE_HEEVD,
                      {JOB, UPLO, M, MATRIX(A), VECTOR(B), RESULT(A), WORKS, INTEGER_WORK, INFO},
                      {EIGEN_SPEED},
                      {ALIGN_ARRAY},
                      .may_cross_nodes = true,
                      .prepare = vectors_are_wanted},
    [POOLED_HEEVR] = {{"syevr", "heevr"},
                      ROUTINE_HEEVR,
                      {JOB, RANGE, UPLO, M, MATRIX(A), BOUNDS, ARG_COUNT, ARG_VECTORS_FOUND,
                       VECTOR(B), MATRIX(C), WORKS, INTEGER_WORK, INFO},
                      {EIGEN_SPEED},
                      {EIGEN_ALIGNMENT},
                      .may_cross_nodes = true,
                      .least_workspace = heevr_least},
    [POOLED_HEEVX] = {{"syevx", "heevx"},
                      ROUTINE_HEEVX,
                      {JOB, RANGE, UPLO, M, MATRIX(A), SELECTION_ARGUMENTS},
                      {EIGEN_SPEED},
                      {EIGEN_ALIGNMENT},
                      .may_cross_nodes = true,
                      .least_workspace = heevx_least},
    [POOLED_HEGVX] = {{"sygvx", "hegvx"},
                      ROUTINE_HEGVX,
                      {ARG_PROBLEM, JOB, RANGE, UPLO, M, MATRIX(A), MATRIX(D), SELECTION_ARGUMENTS},
                      {EIGEN_SPEED},
                      {EIGEN_ALIGNMENT},
                      .may_cross_nodes = true,
                      .least_workspace = heevx_least},
    [POOLED_HEGST] = {{"sygst", "hegst"},
                      ROUTINE_HEGST,
                      {SYGST_ARGUMENTS, INFO},
                      {CHOLESKY_SPEED},
                      {[A] = ALIGN_BLOCKS, [D] = ALIGN_BLOCKS}},
    [POOLED_HENGST] = {{"syngst", "hengst"},
                       ROUTINE_HEGST,
                       {SYGST_ARGUMENTS, WORK, INFO},
                       {CHOLESKY_SPEED},
                       {[A] = ALIGN_BLOCKS, [D] = ALIGN_BLOCKS},
                       .least_workspace = hengst_least},
    [POOLED_GESVD] = {{"gesvd", "gesvd"},
                      ROUTINE_GESVD,
                      {JOB, JOB_RIGHT, M, N, MATRIX(A), VECTOR(B), MATRIX(C), MATRIX(D), WORK,
                       ARG_REAL_WORK + IF_COMPLEX, INFO},
                      {SVD_SPEED},
                      {[A] = ALIGN_BLOCKS, [C] = ALIGN_ROWS, [D] = ALIGN_BLOCKS},
                      .may_cross_nodes = true,
                      .prepare = svd_prepare},

    [POOLED_COSMA_GEMM] =
        {{"gemm", "gemm"}, ROUTINE_GEMM, {GEMM_ARGUMENTS}, {PRODUCT_SPEED}, .prefix = "cosma_"},
};

bool pooled_name(enum pooled_routine routine, enum type type, char name[ROUTINE_NAME_BYTES])
{
    const char *own = pooled_rows[routine].names[type_is_complex(type)];
    const char *prefix = pooled_rows[routine].prefix;
    snprintf(name, ROUTINE_NAME_BYTES, "%sp%c%s", prefix ? prefix : "", "sdcz"[type],
             own ? own : "");
    return own != NULL;
}

bool pooled_name_is_known(const char *name)
{
    char known[ROUTINE_NAME_BYTES];
    for (enum pooled_routine routine = 0; routine < POOLED_COUNT; routine++)
        for (enum type type = 0; type < TYPE_COUNT; type++)
            if (pooled_name(routine, type, known) && strcmp(name, known) == 0)
                return true;
    enum routine plain;
    return __builtin_popcount(elpa_name_find(name, &plain)) == 1;
}
