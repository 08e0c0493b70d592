/* The table of operations, which client and server both read. A row says all that is particular to
 * an operation. Other code asks the row, never which operation it has. */
#pragma once

#include "routines/call.h"

enum role { ROLE_NONE, ROLE_IN, ROLE_OUT, ROLE_BOTH };

enum element {
    ELEMENT_OWN,   /* of the call's type */
    ELEMENT_REAL,  /* of the call's real type */
    ELEMENT_PIVOT, /* a row number from 1 to m, in 32 bits */
};

struct operand_row {
    enum role role; /* as the device sees it: a product's C is no input, whatever beta is */
    struct extent (*extent)(const struct call *call);
    enum element element;
    /* The extent on return, or NULL if it is unchanged. It lies within the rows and columns of
     * `extent`. */
    struct extent (*result)(const struct call *call);
    bool hermitian;     /* the imaginary parts of a triangle's diagonal count as 0 */
    bool scale_matters; /* if the operand were tiny, LAPACK would rescale it or divide by it */
    bool replaces;      /* this output may be the same array as an operand that is only an input */
};

enum plan_kind {
    PLAN_PRODUCT,    /* tiles of C and slices of k */
    PLAN_TRIANGULAR, /* panels of B, worked in place */
    PLAN_WHOLE,      /* one run on the solver, committed whole or not at all */
};

/* The products that make up C. */
enum form {
    FORM_NONE,
    FORM_GENERAL,   /* op(A) op(B) */
    FORM_SYMMETRIC, /* A B or B A, with A stored as a triangle */
    FORM_RANK_K,    /* A A' */
    FORM_RANK_2K,   /* A B' + B A' */
};

struct operation {
    enum plan_kind plan;
    enum form form;
    bool conjugates;  /* Hermitian: it uses the conjugate transpose, not the transpose */
    bool inverts;     /* trsm: it solves with the triangle, where trmm multiplies */
    bool is_kernel;   /* a device runs it directly; other level-3 calls are cut into kernels */
    bool writes_host; /* as a kernel, it may write C straight into staging */

    const char *letters[FLAG_COUNT]; /* each flag's valid letters, or NULL for an unused flag */
    struct operand_row operands[OPERAND_COUNT];
    /* Derives the dimensions that callers do not give. May be NULL. */
    void (*complete)(struct call *call);
    /* Whether the dimensions are consistent with each other. May be NULL. */
    bool (*accepts)(const struct call *call);

    /* A call's multiply-adds are what `work` returns or, if that is NULL, `density` times m n k.
     * With PLAN_WHOLE they are at most `density` times the cube of the largest dimension. */
    double density;
    double (*work)(const struct call *call);
    /* The cost model on the GPU: the fraction of gemm's flop rate that the operation reaches, and a
     * fixed time for each column that it works on in sequence. */
    double efficiency, column_ns;
    int64_t (*columns)(const struct call *call); /* the number of those columns; NULL for k */

    double gate[2]; /* real and complex: the multiply-adds below which the GPU is not considered */
    /* Set for an eigenproblem or an SVD. The signs of its vectors, or the order of its values,
     * differ between CPU and GPU, and should repeat between runs. So its route never depends on the
     * GPU's load. */
    bool fixed_route;
    double repeatable_gate; /* with fixed_route: replaces `gate` in repeatable mode */
};

extern const struct operation operations[OP_COUNT];

static inline const struct operation *call_operation(const struct call *call)
{
    return &operations[call->op];
}

static inline bool call_is_whole(const struct call *call)
{
    return call_operation(call)->plan == PLAN_WHOLE;
}

/* The flag that gives the other triangle of a matrix: 'C' for a Hermitian operation, else 'T'. */
static inline char call_mirror_letter(const struct call *call)
{
    return call_operation(call)->conjugates ? 'C' : 'T';
}

static inline bool call_is_rank_update(const struct call *call)
{
    return call_operation(call)->form == FORM_RANK_K || call_operation(call)->form == FORM_RANK_2K;
}

/* Derives the dimensions that are not among the routine's arguments, and the upper bound of
 * call->count. */
void call_complete_dimensions(struct call *call);

/* Counted in the call's own type, so a complex multiply-add counts as one. */
double call_multiply_adds(const struct call *call);

/* How many columns are worked on one after another. */
int64_t call_columns(const struct call *call);

/* Real floating-point operations. */
double call_flops(const struct call *call);
