/* The rows of the routines that are timed but not taken. */
#include "routines/untaken.h"

#include <string.h>

#define FACTOR_INSTEAD                                                                         \
    "use getrf or gesv, or potrf if the matrix is positive definite. In scipy, pass assume_a=" \
    "\"gen\" or \"pos\""
#define INVERT_INSTEAD                                                                 \
    "use getri, or potri if the matrix is positive definite. In scipy, pass assume_a=" \
    "\"gen\" or \"pos\""

const struct untaken_row untaken_rows[UNTAKEN_COUNT] = {
    [UNTAKEN_GEMV] = {"gemv", 256, 1, 2, 12,
                      .remedy = "multiply many vectors at once, with gemm. One vector does not "
                                "repay copying the matrix to a GPU"},
    [UNTAKEN_SYTRF] = {"sytrf", 64, 1, 1, 9, {6, 6}, FACTOR_INSTEAD},
    [UNTAKEN_HETRF] = {"hetrf", 64, 1, 1, 9, {6, 6}, FACTOR_INSTEAD},
    [UNTAKEN_SYTRI] = {"sytri", 64, 1, 1, 8, .remedy = INVERT_INSTEAD},
    [UNTAKEN_HETRI] = {"hetri", 64, 1, 1, 8, .remedy = INVERT_INSTEAD},
    [UNTAKEN_GEQP3] = {"geqp3",
                       64,
                       0,
                       1,
                       10,
                       {7, 7},
                       "use geqrf if the matrix has full rank, or gesdd to find its rank"},
    [UNTAKEN_GELSY] =
        {"gelsy", 64, 0, 1, 14, {11, 11}, "use gelsd, or gels if the matrix has full rank"},
    [UNTAKEN_GEES] = {"gees",
                      64,
                      3,
                      3,
                      17,
                      {12, 11},
                      "use geev if eigenvalues and eigenvectors are enough, or syevd if the matrix "
                      "is symmetric"},
    [UNTAKEN_GGES] = {"gges",
                      64,
                      4,
                      4,
                      24,
                      {18, 17},
                      "use sygvd if both matrices are symmetric and one is positive definite, or "
                      "else gges3, which is blocked"},
    [UNTAKEN_TRSYL] = {"trsyl", 64, 3, 4, 15,
                       .remedy =
                           "use trsyl3 if your LAPACK has it, which does most of its work in gemm"},
};

enum untaken untaken_find(const char *name)
{
    if (!*name || !strchr("sdcz", *name))
        return UNTAKEN_COUNT;
    enum untaken routine = 0;
    while (routine < UNTAKEN_COUNT && strcmp(name + 1, untaken_rows[routine].name) != 0)
        routine++;
    return routine;
}
