/* A level-3 call as a sum of one or two matrix products, which every routine but trmm and trsm is.
 * The planner tiles these products, and parts.c cuts blocks from them. */
#pragma once

#include "routines/operands.h"

struct factor {
    enum operand operand;
    char trans; /* 'N', 'T' or 'C'; 'S' for a symmetric or Hermitian matrix stored as a triangle */
};

struct term {
    struct factor left, right;
    struct scalar alpha;
};

struct product {
    int count;
    struct term terms[2];
};

/* Where a block of a factor is stored, and how to read it there. */
struct source {
    enum operand operand;
    struct block block;
    char trans; /* 'S' only for a square on the diagonal */
};

struct product product_of(const struct call *call);

/* A block of an 'S' factor must lie on one side of the diagonal or be a square on it. */
struct source product_source(const struct call *call, struct factor factor, struct block block);

/* The gemm, symm or hemm that multiplies two sources held in the given matrices. The caller sets
 * its scalars and its C. */
struct call product_call(const struct call *call, const struct source sources[2],
                         const struct matrix matrices[2]);
