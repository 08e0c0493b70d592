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
    [UNTAKEN_GEMV] = {"gemv", .least_order = 256, .m_place = 1, .n_place = 2, .words = 12,
                      .remedy = "multiply many vectors at once, with gemm. One vector does not "
                                "repay copying the matrix to a GPU"},
    [UNTAKEN_SYTRF] = {"sytrf", .least_order = 64, .m_place = 1, .n_place = 1, .words = 9,
                       .lwork_places = {6, 6}, .remedy = FACTOR_INSTEAD},
    [UNTAKEN_HETRF] = {"hetrf", .least_order = 64, .m_place = 1, .n_place = 1, .words = 9,
                       .lwork_places = {6, 6}, .remedy = FACTOR_INSTEAD},
    [UNTAKEN_SYTRI] = {"sytri", .least_order = 64, .m_place = 1, .n_place = 1, .words = 8,
                       .remedy = INVERT_INSTEAD},
    [UNTAKEN_HETRI] = {"hetri", .least_order = 64, .m_place = 1, .n_place = 1, .words = 8,
                       .remedy = INVERT_INSTEAD},
    [UNTAKEN_GEQP3] = {"geqp3", .least_order = 64, .m_place = 0, .n_place = 1, .words = 10,
                       .lwork_places = {7, 7},
                       .remedy =
                           "use geqrf if the matrix has full rank, or gesdd to find its rank"},
    [UNTAKEN_GELSY] = {"gelsy", .least_order = 64, .m_place = 0, .n_place = 1, .words = 14,
                       .lwork_places = {11, 11},
                       .remedy = "use gelsd, or gels if the matrix has full rank"},
    [UNTAKEN_GEES] =
        {"gees", .least_order = 64, .m_place = 3, .n_place = 3, .words = 17,
         .lwork_places = {12, 11},
         .remedy = "use geev if eigenvalues and eigenvectors are enough, or syevd if the matrix "
                   "is symmetric"},
    [UNTAKEN_GGES] =
        {"gges", .least_order = 64, .m_place = 4, .n_place = 4, .words = 24,
         .lwork_places = {18, 17},
         .remedy = "use sygvd if both matrices are symmetric and one is positive definite, or "
                   "else gges3, which is blocked"},
    [UNTAKEN_TRSYL] = {"trsyl", .least_order = 64, .m_place = 3, .n_place = 4, .words = 15,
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
