/* The one descriptor of a call: column-major, with 64-bit dimensions and upper-case flags. */
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a device can do. Each has a row in operations.c. */
enum op {
    OP_GEMM,
    OP_GEMMT,
    OP_SYMM,
    OP_HEMM,
    OP_SYRK,
    OP_HERK,
    OP_SYR2K,
    OP_HER2K,
    OP_TRMM,
    OP_TRSM,
    OP_GETRF,
    OP_GETRS,
    OP_GESV,
    OP_POTRF,
    OP_POTRS,
    OP_POSV,
    OP_HEEVD,
    OP_GEQRF,
    OP_GETRI,
    OP_POTRI,
    OP_TRTRI,
    OP_TRTRS,
    OP_HEEVX,
    OP_HEGVD,
    OP_HEGVX,
    OP_HEGST,
    OP_UNGQR,
    OP_UNMQR,
    OP_GELS,
    OP_GESVD,
    OP_GELSS,
    OP_GEEV,
    OP_GESDD,
    OP_HEGV_INVERTING,
    OP_HEGV_INVERTED,
    /* Kernels that only drivers launch, and that no client may ask for. */
    OP_COPY,      /* C = op(A), which is m by n */
    OP_ZERO,      /* C = 0 */
    OP_ADD,       /* C = alpha op(A) + beta C */
    OP_SCALE,     /* C = diag(B) C, or on side R C diag(B) */
    OP_TRMM_FROM, /* C = op(A) B, for a triangle A */
    /* The SVD of a square A, with singular values in B and left vectors in C. OP_SVD_POLAR is
     * faster, puts V in D, and fails if it had to perturb A. OP_SVD_BIDIAGONAL puts V' in D. */
    OP_SVD_POLAR,
    OP_SVD_BIDIAGONAL,
    OP_COUNT
};

/* What a program can call. Each has a row in names.c. */
enum routine {
    ROUTINE_GEMM,
    ROUTINE_GEMMT,
    ROUTINE_SYMM,
    ROUTINE_HEMM,
    ROUTINE_SYRK,
    ROUTINE_HERK,
    ROUTINE_SYR2K,
    ROUTINE_HER2K,
    ROUTINE_TRMM,
    ROUTINE_TRSM,
    ROUTINE_GETRF,
    ROUTINE_GETRS,
    ROUTINE_GESV,
    ROUTINE_POTRF,
    ROUTINE_POTRS,
    ROUTINE_POSV,
    ROUTINE_HEEVD,
    ROUTINE_GEQRF,
    ROUTINE_GETRI,
    ROUTINE_POTRI,
    ROUTINE_TRTRI,
    ROUTINE_TRTRS,
    ROUTINE_HEEV,
    ROUTINE_HEEVR,
    ROUTINE_HEEVX,
    ROUTINE_HEGV,
    ROUTINE_HEGVD,
    ROUTINE_HEGVX,
    ROUTINE_HEGST,
    ROUTINE_UNGQR,
    ROUTINE_UNMQR,
    ROUTINE_GELS,
    ROUTINE_GESVD,
    ROUTINE_GESDD,
    ROUTINE_GELSS,
    ROUTINE_GELSD,
    ROUTINE_GEEV,
    ROUTINE_COUNT
};

enum type { F32, F64, C32, C64, TYPE_COUNT };

/* The operation's row says what each operand holds. In BLAS, C is always the output: it stands for
 * the B of trmm and trsm. */
enum operand {
    OPERAND_A,
    OPERAND_B,
    OPERAND_C,
    OPERAND_D,
    OPERAND_E,
    OPERAND_F,
    OPERAND_G,
    OPERAND_H,
    OPERAND_COUNT
};

enum flag {
    FLAG_SIDE,
    FLAG_UPLO,
    FLAG_TRANS_A,
    FLAG_TRANS_B,
    FLAG_DIAG,
    FLAG_JOB,
    FLAG_JOB_RIGHT,
    FLAG_RANGE,
    FLAG_PROBLEM,
    FLAG_COUNT
};

struct scalar {
    double re, im;
};

struct matrix {
    char *data;
    int64_t ld;
};

/* In BLAS, C is m by n, and k is the inner dimension. In LAPACK, k is the number of columns that
 * are worked on one after another, which for a square A is its order. */
struct call {
    enum op op;
    enum type type;
    union {
        char flags[FLAG_COUNT];
        struct {
            char side, uplo, trans_a, trans_b, diag;
            char job;       /* 'V' for vectors too, 'N' for values alone */
            char job_right; /* an SVD's right vectors; `job` is then for the left */
            /* Which eigenvalues: 'A' all, 'V' those in (low, high], 'I' n from `first` on. */
            char range;
            char problem; /* LAPACK's itype, as a digit */
        };
    };
    int64_t m, n, k;
    int64_t first; /* with range 'I': the first eigenvalue's index, counted from 0 */
    double low, high;
    struct scalar alpha, beta;
    struct matrix matrix[OPERAND_COUNT];
    /* A count that comes back with the result: a matrix's rank, or the number of eigenvalues in a
     * range. Until then, its upper bound. */
    int64_t count;
    enum routine routine; /* known only to the client */
    bool was_row_major;   /* for reports: call_fold_row_major has swapped the caller's m and n */
};

/* The elements that an operand has. An operand that the call's flags leave out has 0 rows. */
struct extent {
    int64_t rows, cols;
    char part; /* 'U' or 'L' for a triangle, else 0 */
    bool unit; /* the triangle's diagonal is left out */
};

struct block {
    int64_t row, col, rows, cols;
};

/* The block's rows (or columns, if `rows` is false) from `first` to `end` - 1, counted within the
 * block. */
static inline struct block block_lines(struct block block, bool rows, int64_t first, int64_t end)
{
    return rows ? (struct block){block.row + first, block.col, end - first, block.cols}
                : (struct block){block.row, block.col + first, block.rows, end - first};
}

static inline int64_t type_bytes(enum type type)
{
    return type == F32 ? 4 : type == C64 ? 16 : 8;
}

static inline bool type_is_complex(enum type type)
{
    return type == C32 || type == C64;
}

static inline bool type_is_single(enum type type)
{
    return type == F32 || type == C32;
}

/* The type of a real part. */
static inline enum type type_real(enum type type)
{
    return type_is_single(type) ? F32 : F64;
}

static inline double type_epsilon(enum type type)
{
    return type_is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

/* The least number whose rounding error is still a normal number. */
static inline double type_safe_minimum(enum type type)
{
    return (type_is_single(type) ? FLT_MIN : DBL_MIN) / type_epsilon(type);
}

/* Within a factor of 1.5 of the modulus, and without squares that could underflow. */
static inline double scalar_magnitude(struct scalar scalar)
{
    return __builtin_fabs(scalar.re) + __builtin_fabs(scalar.im);
}

static inline bool scalar_is(struct scalar scalar, double real)
{
    return scalar.re == real && scalar.im == 0;
}
