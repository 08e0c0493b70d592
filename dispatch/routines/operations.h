/* The table of operations, which client and server both read. A row says all that is particular to
 * an operation. Other code asks the row, never which operation it has. */
#pragma once

#include "routines/call.h"

enum role { ROLE_NONE, ROLE_IN, ROLE_OUT, ROLE_BOTH };

enum element {
    ELEMENT_OWN,   /* of the call's type */
    ELEMENT_REAL,  /* of its real type */
    ELEMENT_PIVOT, /* a row number from 1 to m, in 32 bits */
};

struct operand_row {
    enum role role; /* for the device: C is no input of a product, whatever beta is */
    struct extent (*extent)(const struct call *call);
    enum element element;
    /* On return, if that differs. It lies within the rows and columns of `extent`. */
    struct extent (*result)(const struct call *call);
    bool hermitian;     /* the imaginary parts of a triangle's diagonal count as 0 */
    bool scale_matters; /* LAPACK would rescale it, or divide by it, if it were tiny */
    bool replaces; /* this output may be given the very array of an input that is not written */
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
    bool conjugates;  /* a mirror image is the conjugate transpose */
    bool inverts;     /* its triangle is solved with, not multiplied by */
    bool is_kernel;   /* a device runs it as it stands; the planner cuts the others into such */
    bool writes_host; /* as a kernel, it may write C straight into staging */

    const char *letters[FLAG_COUNT]; /* that each flag may be; NULL if it has no such flag */
    struct operand_row operands[OPERAND_COUNT];
    void (*complete)(struct call *call); /* derives the sizes that callers do not give; or NULL */
    bool (*accepts)(const struct call *call); /* any rule that ties sizes together; or NULL */

    /* Multiply-adds are `density` times m n k, or what `work` gives. In a whole plan they are at
     * most `density` times the cube of the largest size. */
    double density;
    double (*work)(const struct call *call);
    /* It reaches this share of gemm's rate, and spends a fixed time on each of its k columns. */
    double efficiency, column_ns;
    int64_t (*columns)(const struct call *call); /* their number, if that is not k */

    double gate[2]; /* real and complex: the multiply-adds below which the GPU is not considered */
    /* An eigenproblem or an SVD. Its signs or its order depend on the processor, and should repeat
     * between runs. So the load never routes it. */
    bool fixed_route;
    double repeatable_gate; /* such an operation's gate in repeatable mode */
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

/* The letter by which the call reaches the mirror image of a matrix. */
static inline char call_mirror_letter(const struct call *call)
{
    return call_operation(call)->conjugates ? 'C' : 'T';
}

static inline bool call_is_rank_update(const struct call *call)
{
    return call_operation(call)->form == FORM_RANK_K || call_operation(call)->form == FORM_RANK_2K;
}

/* Derives the sizes that the routine does not name, and the most that its count can be. */
void call_complete_sizes(struct call *call);

/* In the call's own type, so a complex one counts once. */
double call_multiply_adds(const struct call *call);

/* How many columns are worked on one after another. */
int64_t call_columns(const struct call *call);

/* Real floating-point operations. */
double call_flops(const struct call *call);
