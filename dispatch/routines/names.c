/* The rows of the routines, and the ways to look them up. */
#include "routines/names.h"

#include <stdio.h>
#include <string.h>

enum { SIDE = ARG_FLAG, UPLO, TRANS_A, TRANS_B, DIAG, JOB, JOB_RIGHT, RANGE };
enum { M = ARG_M, N, K, ALPHA, BETA, INFO = ARG_INFO };

#define VECTOR(operand) (ARG_DATA + OPERAND_##operand)
#define MATRIX(operand) VECTOR(operand), (ARG_LD + OPERAND_##operand)
#define WORK ARG_WORK, ARG_WORK_LENGTH
#define REAL_WORK (ARG_REAL_WORK + IF_COMPLEX), (ARG_REAL_WORK_LENGTH + IF_COMPLEX)
#define BARE_REAL_WORK (ARG_REAL_WORK + IF_COMPLEX)
#define BOUNDS ARG_LOW, ARG_HIGH, ARG_FIRST, ARG_LAST, ARG_TOLERANCE
#define INTEGER_WORK ARG_INTEGER_WORK, ARG_INTEGER_WORK_LENGTH

const struct routine_row routines[ROUTINE_COUNT] = {
    [ROUTINE_GEMM] = {{"gemm", "gemm"},
                      OP_GEMM,
                      {TRANS_A, TRANS_B, M, N, K, ALPHA, MATRIX(A), MATRIX(B), BETA, MATRIX(C)}},
    [ROUTINE_GEMMT] = {{"gemmt", "gemmt"},
                       OP_GEMMT,
                       {UPLO, TRANS_A, TRANS_B, N, K, ALPHA, MATRIX(A), MATRIX(B), BETA,
                        MATRIX(C)}},
    [ROUTINE_SYMM] = {{"symm", "symm"},
                      OP_SYMM,
                      {SIDE, UPLO, M, N, ALPHA, MATRIX(A), MATRIX(B), BETA, MATRIX(C)}},
    [ROUTINE_HEMM] = {{NULL, "hemm"},
                      OP_HEMM,
                      {SIDE, UPLO, M, N, ALPHA, MATRIX(A), MATRIX(B), BETA, MATRIX(C)}},
    [ROUTINE_SYRK] = {{"syrk", "syrk"},
                      OP_SYRK,
                      {UPLO, TRANS_A, N, K, ALPHA, MATRIX(A), BETA, MATRIX(C)}},
    [ROUTINE_HERK] = {{NULL, "herk"},
                      OP_HERK,
                      {UPLO, TRANS_A, N, K, ALPHA, MATRIX(A), BETA, MATRIX(C)}},
    [ROUTINE_SYR2K] = {{"syr2k", "syr2k"},
                       OP_SYR2K,
                       {UPLO, TRANS_A, N, K, ALPHA, MATRIX(A), MATRIX(B), BETA, MATRIX(C)}},
    [ROUTINE_HER2K] = {{NULL, "her2k"},
                       OP_HER2K,
                       {UPLO, TRANS_A, N, K, ALPHA, MATRIX(A), MATRIX(B), BETA, MATRIX(C)}},
    [ROUTINE_TRMM] = {{"trmm", "trmm"},
                      OP_TRMM,
                      {SIDE, UPLO, TRANS_A, DIAG, M, N, ALPHA, MATRIX(A), MATRIX(C)}},
    [ROUTINE_TRSM] = {{"trsm", "trsm"},
                      OP_TRSM,
                      {SIDE, UPLO, TRANS_A, DIAG, M, N, ALPHA, MATRIX(A), MATRIX(C)}},

    [ROUTINE_GETRF] = {{"getrf", "getrf"}, OP_GETRF, {M, N, MATRIX(A), VECTOR(B), INFO}},
    [ROUTINE_GETRS] = {{"getrs", "getrs"},
                       OP_GETRS,
                       {TRANS_A, M, N, MATRIX(A), VECTOR(B), MATRIX(C), INFO}},
    [ROUTINE_GESV] = {{"gesv", "gesv"}, OP_GESV, {M, N, MATRIX(A), VECTOR(B), MATRIX(C), INFO}},
    [ROUTINE_POTRF] = {{"potrf", "potrf"}, OP_POTRF, {UPLO, M, MATRIX(A), INFO}},
    [ROUTINE_POTRS] = {{"potrs", "potrs"}, OP_POTRS, {UPLO, M, N, MATRIX(A), MATRIX(C), INFO}},
    [ROUTINE_POSV] = {{"posv", "posv"}, OP_POSV, {UPLO, M, N, MATRIX(A), MATRIX(C), INFO}},

    [ROUTINE_HEEVD] = {{"syevd", "heevd"},
                       OP_HEEVD,
                       {JOB, UPLO, M, MATRIX(A), VECTOR(B), WORK, REAL_WORK, INTEGER_WORK, INFO},
                       heevd_workspace},

    [ROUTINE_GEQRF] = {{"geqrf", "geqrf"},
                       OP_GEQRF,
                       {M, N, MATRIX(A), VECTOR(B), WORK, INFO},
                       n_workspace},

    [ROUTINE_GETRI] = {{"getri", "getri"},
                       OP_GETRI,
                       {M, MATRIX(A), VECTOR(B), WORK, INFO},
                       n_workspace},
    [ROUTINE_POTRI] = {{"potri", "potri"}, OP_POTRI, {UPLO, M, MATRIX(A), INFO}},
    [ROUTINE_TRTRI] = {{"trtri", "trtri"}, OP_TRTRI, {UPLO, DIAG, M, MATRIX(A), INFO}},
    [ROUTINE_TRTRS] = {{"trtrs", "trtrs"},
                       OP_TRTRS,
                       {UPLO, TRANS_A, DIAG, M, N, MATRIX(A), MATRIX(C), INFO}},

    [ROUTINE_HEEV] = {{"syev", "heev"},
                      OP_HEEVD,
                      {JOB, UPLO, M, MATRIX(A), VECTOR(B), WORK, BARE_REAL_WORK, INFO},
                      heev_workspace},
    [ROUTINE_HEEVR] = {{"syevr", "heevr"},
                       OP_HEEVX,
                       {JOB, RANGE, UPLO, M, MATRIX(A), BOUNDS, ARG_COUNT, VECTOR(B), MATRIX(C),
                        ARG_SUPPORT, WORK, REAL_WORK, INTEGER_WORK, INFO},
                       heevr_workspace},
    [ROUTINE_HEEVX] = {{"syevx", "heevx"},
                       OP_HEEVX,
                       {JOB, RANGE, UPLO, M, MATRIX(A), BOUNDS, ARG_COUNT, VECTOR(B), MATRIX(C),
                        WORK, BARE_REAL_WORK, ARG_INTEGER_WORK, ARG_FAILURES, INFO},
                       heevx_workspace},
    [ROUTINE_HEGV] = {{"sygv", "hegv"},
                      OP_HEGVD,
                      {ARG_PROBLEM, JOB, UPLO, M, MATRIX(A), MATRIX(D), VECTOR(B), WORK,
                       BARE_REAL_WORK, INFO},
                      heev_workspace},
    [ROUTINE_HEGVD] = {{"sygvd", "hegvd"},
                       OP_HEGVD,
                       {ARG_PROBLEM, JOB, UPLO, M, MATRIX(A), MATRIX(D), VECTOR(B), WORK, REAL_WORK,
                        INTEGER_WORK, INFO},
                       heevd_workspace},
    [ROUTINE_HEGVX] = {{"sygvx", "hegvx"},
                       OP_HEGVX,
                       {ARG_PROBLEM, JOB, RANGE, UPLO, M, MATRIX(A), MATRIX(D), BOUNDS, ARG_COUNT,
                        VECTOR(B), MATRIX(C), WORK, BARE_REAL_WORK, ARG_INTEGER_WORK, ARG_FAILURES,
                        INFO},
                       heevx_workspace},
    [ROUTINE_HEGST] = {{"sygst", "hegst"},
                       OP_HEGST,
                       {ARG_PROBLEM, UPLO, M, MATRIX(A), MATRIX(D), INFO}},

    [ROUTINE_UNGQR] = {{"orgqr", "ungqr"},
                       OP_UNGQR,
                       {M, N, K, MATRIX(A), VECTOR(B), WORK, INFO},
                       n_workspace},
    [ROUTINE_UNMQR] = {{"ormqr", "unmqr"},
                       OP_UNMQR,
                       {SIDE, TRANS_A, M, N, K, MATRIX(A), VECTOR(B), MATRIX(C), WORK, INFO},
                       unmqr_workspace},
    [ROUTINE_GELS] = {{"gels", "gels"},
                      OP_GELS,
                      {TRANS_A, M, N, K, MATRIX(A), MATRIX(D), WORK, INFO},
                      gels_workspace},

    [ROUTINE_GESVD] = {{"gesvd", "gesvd"},
                       OP_GESVD,
                       {JOB, JOB_RIGHT, M, N, MATRIX(A), VECTOR(B), MATRIX(C), MATRIX(D), WORK,
                        BARE_REAL_WORK, INFO},
                       gesvd_workspace},
    [ROUTINE_GESDD] = {{"gesdd", "gesdd"},
                       OP_GESDD,
                       {JOB, M, N, MATRIX(A), VECTOR(B), MATRIX(C), MATRIX(D), WORK, BARE_REAL_WORK,
                        ARG_INTEGER_WORK, INFO},
                       gesdd_workspace},
    [ROUTINE_GELSS] = {{"gelss", "gelss"},
                       OP_GELSS,
                       {M, N, K, MATRIX(A), MATRIX(D), VECTOR(B), ALPHA, ARG_COUNT, WORK,
                        BARE_REAL_WORK, INFO},
                       gelss_workspace},
    [ROUTINE_GELSD] = {{"gelsd", "gelsd"},
                       OP_GELSS,
                       {M, N, K, MATRIX(A), MATRIX(D), VECTOR(B), ALPHA, ARG_COUNT, WORK,
                        BARE_REAL_WORK, ARG_INTEGER_WORK, INFO},
                       gelsd_workspace},

    [ROUTINE_GEEV] = {{"geev", "geev"},
                      OP_GEEV,
                      {ARG_LEFT_JOB, JOB, M, MATRIX(A), VECTOR(B), VECTOR(D) + IF_REAL, MATRIX(E),
                       MATRIX(C), WORK, BARE_REAL_WORK, INFO},
                      geev_workspace},
};

bool routine_name(enum routine routine, enum type type, char name[ROUTINE_NAME_BYTES])
{
    const char *own = routines[routine].names[type_is_complex(type)];
    snprintf(name, ROUTINE_NAME_BYTES, "%c%s", "sdcz"[type], own ? own : "");
    return own != NULL;
}

unsigned routine_find(const char *name, enum routine *routine)
{
    unsigned types = 0;
    for (enum routine each = 0; each < ROUTINE_COUNT && !types; each++) {
        for (enum type type = 0; type < TYPE_COUNT; type++) {
            char known[ROUTINE_NAME_BYTES];
            if (routine_name(each, type, known) &&
                (strcmp(name, known) == 0 ||
                 strcmp(name, routines[each].names[type_is_complex(type)]) == 0)) {
                types |= 1U << type;
                *routine = each;
            }
        }
    }
    return types;
}

enum routine routine_of(enum op op)
{
    enum routine routine = 0;
    while (routines[routine].op != op)
        routine++;
    return routine;
}

int routine_arguments(enum routine routine, enum type type,
                      enum argument arguments[ROUTINE_MAX_ARGUMENTS])
{
    int count = 0;
    for (const uint16_t *listed = routines[routine].arguments; *listed; listed++)
        if (argument_is_in_type(*listed, type))
            arguments[count++] = (enum argument)(*listed % IF_REAL);
    return count;
}

int64_t *argument_dimension(struct call *call, enum argument argument)
{
    return argument == ARG_M   ? &call->m
           : argument == ARG_N ? &call->n
           : argument == ARG_K ? &call->k
                               : NULL;
}
