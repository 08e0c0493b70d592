/* One eigenproblem in ELPA's layout, and the checks of its solution. */
#pragma once

#include "tests/scalapack/array.h"

struct problem {
    const struct blacs_grid *grid;
    char type; /* s, d, c or z */
    bool has_vectors, is_generalised;
    int order, block, padding;
    int vector_count;
    double complex *dense_a, *dense_b; /* the same on all ranks */
    struct array a, b, q;
    void *values;
    int error;
};

/* Make new random dense matrices. A has eigenvalues of both signs, and B is definite. */
void problem_randomise_a(struct problem *problem);
void problem_randomise_b(struct problem *problem);

/* Makes new arrays for a call from the dense matrices. B's may be kept from the call before. */
void problem_lay_out(struct problem *problem, bool keeps_b);

/* The checks below are collective. Each returns a description of what is wrong, or NULL. */

/* Whether the vectors and their values solve the problem, and the vectors are orthonormal. */
const char *problem_judge_vectors(const struct problem *problem);

/* Whether the error code, all the values and B are those of another solution. */
const char *problem_compare(const struct problem *problem, const struct problem *expected);
