/* The rows of the operations. */
#include "routines/operations.h"

#include "routines/formulas.h"

enum { A = OPERAND_A, B, C, D, E };

#define CUBE(edge) (1.0 * (edge) * (edge) * (edge))
#define GATES(real, complex) \
    {                        \
        real, complex        \
    }
#define GATE(both) GATES(both, both)
/* Gates, in multiply-adds. Below them a core computes a call about as fast as it could copy the
 * operands to the GPU and back. */
#define LEVEL_3_GATE GATES(CUBE(160), CUBE(100))
#define SOLVER_GATE GATE(CUBE(200))
/* In repeatable mode, symmetric eigenproblems, SVDs and general eigenproblems are offloaded from
 * these orders, at which any good GPU wins clearly. */
#define EIGEN_ORDER 1024
#define SVD_ORDER 512
#define GENERAL_ORDER 512
#define FIXED_ROUTE(least) .gate = SOLVER_GATE, .fixed_route = true, .repeatable_gate = (least)

/* B gets the singular values, C the left vectors, and D the right ones as rows. */
#define SVD_ROW                                                                                 \
    {                                                                                           \
        PLAN_WHOLE, .letters = {[FLAG_JOB] = "SAN", [FLAG_JOB_RIGHT] = "SAN"},                  \
                    .operands = {[A] = {ROLE_IN, m_by_n, .scale_matters = true},                \
                                 [B] = {ROLE_OUT, singular_values, ELEMENT_REAL},               \
                                 [C] = {ROLE_OUT, left_vectors, .replaces = true},              \
                                 [D] = {ROLE_OUT, right_vectors, .replaces = true}},            \
                    .complete = k_is_least, .density = 7, .work = svd_work, .efficiency = 0.06, \
                    .column_ns = 30000, FIXED_ROUTE(7 * CUBE(SVD_ORDER))                        \
    }

/* The row of ELPA's generalised eigenproblems. The macro's arguments begin operand D's row. */
#define INVERSE_FACTOR_ROW(...)                                                                 \
    {                                                                                           \
        PLAN_WHOLE, .letters = {[FLAG_UPLO] = "U", [FLAG_JOB] = "NV"},                          \
                    .operands = {[A] = {ROLE_BOTH, k_triangle, .result = all_vectors,           \
                                        .hermitian = true, .scale_matters = true},              \
                                 [B] = {ROLE_OUT, k_vector, ELEMENT_REAL},                      \
                                 [D] = {__VA_ARGS__, .scale_matters = true}},                   \
                    .complete = all_are_m, .density = 3, .efficiency = 0.1, .column_ns = 17000, \
                    FIXED_ROUTE(3 * CUBE(EIGEN_ORDER))                                          \
    }

#define SVD_KERNEL_ROW                                         \
    {                                                          \
        .operands = {[B] = {ROLE_OUT, k_vector, ELEMENT_REAL}, \
                     [C] = {ROLE_OUT, k_by_k},                 \
                     [D] = {ROLE_OUT, k_by_k}},                \
        .density = 4                                           \
    }

const struct operation operations[OP_COUNT] = {
    [OP_GEMM] = {PLAN_PRODUCT, FORM_GENERAL, .is_kernel = true, .writes_host = true,
                 .letters = {[FLAG_TRANS_A] = "NTC", [FLAG_TRANS_B] = "NTC"},
                 .operands = {[A] = {ROLE_IN, m_by_k_as_stored},
                              [B] = {ROLE_IN, k_by_n_as_stored},
                              [C] = {ROLE_OUT, m_by_n}},
                 .density = 1, .efficiency = 1, .gate = LEVEL_3_GATE},
    [OP_GEMMT] = {PLAN_PRODUCT, FORM_GENERAL,
                  .letters = {[FLAG_UPLO] = "UL", [FLAG_TRANS_A] = "NTC", [FLAG_TRANS_B] = "NTC"},
                  .operands = {[A] = {ROLE_IN, m_by_k_as_stored},
                               [B] = {ROLE_IN, k_by_n_as_stored},
                               [C] = {ROLE_OUT, n_triangle}},
                  .complete = m_is_n, .density = 0.5, .efficiency = 0.7, .gate = LEVEL_3_GATE},
    [OP_SYMM] =
        {PLAN_PRODUCT, FORM_SYMMETRIC, .is_kernel = true,
         .letters = {[FLAG_SIDE] = "LR", [FLAG_UPLO] = "UL"},
         .operands =
             {[A] = {ROLE_IN, k_triangle}, [B] = {ROLE_IN, m_by_n}, [C] = {ROLE_OUT, m_by_n}},
         .complete = k_by_side, .density = 1, .efficiency = 0.7, .gate = LEVEL_3_GATE},
    [OP_HEMM] = {PLAN_PRODUCT, FORM_SYMMETRIC, .conjugates = true, .is_kernel = true,
                 .letters = {[FLAG_SIDE] = "LR", [FLAG_UPLO] = "UL"},
                 .operands = {[A] = {ROLE_IN, k_triangle, .hermitian = true},
                              [B] = {ROLE_IN, m_by_n},
                              [C] = {ROLE_OUT, m_by_n}},
                 .complete = k_by_side, .density = 1, .efficiency = 0.7, .gate = LEVEL_3_GATE},
    [OP_SYRK] = {PLAN_PRODUCT, FORM_RANK_K, .letters = {[FLAG_UPLO] = "UL", [FLAG_TRANS_A] = "NT"},
                 .operands = {[A] = {ROLE_IN, m_by_k_as_stored}, [C] = {ROLE_OUT, n_triangle}},
                 .complete = m_is_n, .density = 0.5, .efficiency = 0.7, .gate = LEVEL_3_GATE},
    [OP_HERK] =
        {PLAN_PRODUCT, FORM_RANK_K, .conjugates = true,
         .letters = {[FLAG_UPLO] = "UL", [FLAG_TRANS_A] = "NC"},
         .operands =
             {[A] = {ROLE_IN, m_by_k_as_stored}, [C] = {ROLE_OUT, n_triangle, .hermitian = true}},
         .complete = m_is_n, .density = 0.5, .efficiency = 0.7, .gate = LEVEL_3_GATE},
    [OP_SYR2K] = {PLAN_PRODUCT, FORM_RANK_2K,
                  .letters = {[FLAG_UPLO] = "UL", [FLAG_TRANS_A] = "NT"},
                  .operands = {[A] = {ROLE_IN, m_by_k_as_stored},
                               [B] = {ROLE_IN, m_by_k_as_stored},
                               [C] = {ROLE_OUT, n_triangle}},
                  .complete = m_is_n, .density = 1, .efficiency = 0.7, .gate = LEVEL_3_GATE},
    [OP_HER2K] = {PLAN_PRODUCT, FORM_RANK_2K, .conjugates = true,
                  .letters = {[FLAG_UPLO] = "UL", [FLAG_TRANS_A] = "NC"},
                  .operands = {[A] = {ROLE_IN, m_by_k_as_stored},
                               [B] = {ROLE_IN, m_by_k_as_stored},
                               [C] = {ROLE_OUT, n_triangle, .hermitian = true}},
                  .complete = m_is_n, .density = 1, .efficiency = 0.7, .gate = LEVEL_3_GATE},
    [OP_TRMM] =
        {PLAN_TRIANGULAR, .is_kernel = true,
         .letters =
             {[FLAG_SIDE] = "LR", [FLAG_UPLO] = "UL", [FLAG_TRANS_A] = "NTC", [FLAG_DIAG] = "NU"},
         .operands = {[A] = {ROLE_IN, k_triangle_by_diag}, [C] = {ROLE_BOTH, m_by_n}},
         .complete = k_by_side, .density = 0.5, .efficiency = 0.5, .column_ns = 100,
         .gate = LEVEL_3_GATE},
    [OP_TRSM] =
        {PLAN_TRIANGULAR, .inverts = true, .is_kernel = true,
         .letters =
             {[FLAG_SIDE] = "LR", [FLAG_UPLO] = "UL", [FLAG_TRANS_A] = "NTC", [FLAG_DIAG] = "NU"},
         .operands = {[A] = {ROLE_IN, k_triangle_by_diag}, [C] = {ROLE_BOTH, m_by_n}},
         .complete = k_by_side, .density = 0.5, .efficiency = 0.5, .column_ns = 300,
         .gate = LEVEL_3_GATE},

    /* Linear systems: A has order m, and C holds n right-hand sides. */
    [OP_GETRF] = {PLAN_WHOLE,
                  .operands = {[A] = {ROLE_BOTH, m_by_n, .scale_matters = true},
                               [B] = {ROLE_OUT, k_vector, ELEMENT_PIVOT}},
                  .complete = k_is_least, .density = 1.0 / 3, .work = elimination_work,
                  .efficiency = 0.5, .column_ns = 3000, .gate = SOLVER_GATE},
    [OP_GETRS] = {PLAN_WHOLE, .letters = {[FLAG_TRANS_A] = "NTC"},
                  .operands = {[A] = {ROLE_IN, k_by_k, .scale_matters = true},
                               [B] = {ROLE_IN, k_vector, ELEMENT_PIVOT},
                               [C] = {ROLE_BOTH, m_by_n}},
                  .complete = k_is_m, .density = 1, .efficiency = 0.5, .column_ns = 800,
                  .gate = SOLVER_GATE},
    [OP_GESV] = {PLAN_WHOLE,
                 .operands = {[A] = {ROLE_BOTH, k_by_k, .scale_matters = true},
                              [B] = {ROLE_OUT, k_vector, ELEMENT_PIVOT},
                              [C] = {ROLE_BOTH, m_by_n}},
                 .complete = k_is_m, .density = 4.0 / 3, .work = lu_solve_work, .efficiency = 0.5,
                 .column_ns = 3800, .gate = SOLVER_GATE},
    [OP_POTRF] = {PLAN_WHOLE, .letters = {[FLAG_UPLO] = "UL"},
                  .operands = {[A] = {ROLE_BOTH, k_triangle, .hermitian = true,
                                      .scale_matters = true}},
                  .complete = all_are_m, .density = 1.0 / 6, .efficiency = 0.5, .column_ns = 500,
                  .gate = SOLVER_GATE},
    [OP_POTRS] =
        {PLAN_WHOLE, .letters = {[FLAG_UPLO] = "UL"},
         .operands =
             {[A] = {ROLE_IN, k_triangle, .scale_matters = true}, [C] = {ROLE_BOTH, m_by_n}},
         .complete = k_is_m, .density = 1, .efficiency = 0.5, .column_ns = 800,
         .gate = SOLVER_GATE},
    [OP_POSV] = {PLAN_WHOLE, .letters = {[FLAG_UPLO] = "UL"},
                 .operands = {[A] = {ROLE_BOTH, k_triangle, .hermitian = true,
                                     .scale_matters = true},
                              [C] = {ROLE_BOTH, m_by_n}},
                 .complete = k_is_m, .density = 7.0 / 6, .work = cholesky_solve_work,
                 .efficiency = 0.5, .column_ns = 1300, .gate = SOLVER_GATE},

    /* B gets the eigenvalues. */
    [OP_HEEVD] = {PLAN_WHOLE, .letters = {[FLAG_UPLO] = "UL", [FLAG_JOB] = "NV"},
                  .operands = {[A] = {ROLE_BOTH, k_triangle, .result = all_vectors,
                                      .hermitian = true, .scale_matters = true},
                               [B] = {ROLE_OUT, k_vector, ELEMENT_REAL}},
                  .complete = all_are_m, .density = 2, .efficiency = 0.08, .column_ns = 15000,
                  FIXED_ROUTE(2 * CUBE(EIGEN_ORDER))},

    /* A gets LAPACK's reflectors, and B their factors tau. */
    [OP_GEQRF] =
        {PLAN_WHOLE,
         .operands = {[A] = {ROLE_BOTH, m_by_n, .scale_matters = true}, [B] = {ROLE_OUT, k_vector}},
         .complete = k_is_least, .density = 2.0 / 3, .work = reflection_work, .efficiency = 0.4,
         .column_ns = 6000, .gate = SOLVER_GATE},

    /* Inverses from factors, and a solve that first looks for a zero on the diagonal. */
    [OP_GETRI] = {PLAN_WHOLE,
                  .operands = {[A] = {ROLE_BOTH, k_by_k, .scale_matters = true},
                               [B] = {ROLE_IN, k_vector, ELEMENT_PIVOT}},
                  .complete = all_are_m, .density = 2.0 / 3, .efficiency = 0.35, .column_ns = 1000,
                  .gate = SOLVER_GATE},
    [OP_POTRI] = {PLAN_WHOLE, .letters = {[FLAG_UPLO] = "UL"},
                  .operands = {[A] = {ROLE_BOTH, k_triangle, .hermitian = true,
                                      .scale_matters = true}},
                  .complete = all_are_m, .density = 1.0 / 3, .efficiency = 0.15, .column_ns = 500,
                  .gate = SOLVER_GATE},
    [OP_TRTRI] = {PLAN_WHOLE, .letters = {[FLAG_UPLO] = "UL", [FLAG_DIAG] = "NU"},
                  .operands = {[A] = {ROLE_BOTH, k_triangle_by_diag}}, .complete = all_are_m,
                  .density = 1.0 / 6, .efficiency = 0.15, .column_ns = 500, .gate = SOLVER_GATE},
    [OP_TRTRS] = {PLAN_WHOLE,
                  .letters = {[FLAG_UPLO] = "UL", [FLAG_TRANS_A] = "NTC", [FLAG_DIAG] = "NU"},
                  .operands = {[A] = {ROLE_IN, k_triangle_by_diag}, [C] = {ROLE_BOTH, m_by_n}},
                  .complete = k_is_m, .density = 0.5, .efficiency = 0.5, .column_ns = 400,
                  .gate = SOLVER_GATE},

    /* Ranges and generalised problems. B gets the eigenvalues, and C a range's vectors. D is the
     * definite matrix, and gets its Cholesky factor. */
    [OP_HEEVX] = {PLAN_WHOLE,
                  .letters = {[FLAG_UPLO] = "UL", [FLAG_JOB] = "NV", [FLAG_RANGE] = "AVI"},
                  .operands = {[A] = {ROLE_IN, k_triangle, .hermitian = true,
                                      .scale_matters = true},
                               [B] = {ROLE_OUT, range_values, ELEMENT_REAL, found_values},
                               [C] = {ROLE_OUT, range_vectors, .result = found_vectors}},
                  .complete = range_complete, .accepts = range_is_valid, .density = 2,
                  .work = eigen_work, .efficiency = 0.08, .column_ns = 15000,
                  FIXED_ROUTE(2 * CUBE(EIGEN_ORDER))},
    [OP_HEGVD] = {PLAN_WHOLE,
                  .letters = {[FLAG_UPLO] = "UL", [FLAG_JOB] = "NV", [FLAG_PROBLEM] = "123"},
                  .operands = {[A] = {ROLE_BOTH, k_triangle, .result = all_vectors,
                                      .hermitian = true, .scale_matters = true},
                               [B] = {ROLE_OUT, k_vector, ELEMENT_REAL},
                               [D] = {ROLE_BOTH, k_triangle, .hermitian = true,
                                      .scale_matters = true}},
                  .complete = all_are_m, .density = 3, .efficiency = 0.1, .column_ns = 17000,
                  FIXED_ROUTE(3 * CUBE(EIGEN_ORDER))},
    [OP_HEGVX] =
        {PLAN_WHOLE,
         .letters =
             {[FLAG_UPLO] = "UL", [FLAG_JOB] = "NV", [FLAG_RANGE] = "AVI", [FLAG_PROBLEM] = "123"},
         .operands = {[A] = {ROLE_IN, k_triangle, .hermitian = true, .scale_matters = true},
                      [B] = {ROLE_OUT, range_values, ELEMENT_REAL, found_values},
                      [C] = {ROLE_OUT, range_vectors, .result = found_vectors},
                      [D] = {ROLE_BOTH, k_triangle, .hermitian = true, .scale_matters = true}},
         .complete = range_complete, .accepts = range_is_valid, .density = 3,
         .work = generalised_work, .efficiency = 0.1, .column_ns = 17000,
         FIXED_ROUTE(3 * CUBE(EIGEN_ORDER))},
    /* These solve A x = lambda D x as ELPA does: by multiplying with inv(U), where D = U' U.
     * OP_HEGV_INVERTING leaves inv(U) in D, with zeros below it. OP_HEGV_INVERTED is given inv(U)
     * in D. */
    [OP_HEGV_INVERTING] =
        INVERSE_FACTOR_ROW(ROLE_BOTH, k_triangle, .result = k_by_k, .hermitian = true),
    [OP_HEGV_INVERTED] = INVERSE_FACTOR_ROW(ROLE_IN, k_triangle),
    /* Here D is the Cholesky factor already. */
    [OP_HEGST] = {PLAN_WHOLE, .letters = {[FLAG_UPLO] = "UL", [FLAG_PROBLEM] = "123"},
                  .operands = {[A] = {ROLE_BOTH, k_triangle, .hermitian = true},
                               [D] = {ROLE_IN, k_triangle, .hermitian = true,
                                      .scale_matters = true}},
                  .complete = all_are_m, .density = 0.5, .efficiency = 0.15, .column_ns = 800,
                  .gate = SOLVER_GATE},

    /* A and B are as geqrf leaves them. C gets Q's first n columns, or is multiplied by Q. */
    [OP_UNGQR] = {PLAN_WHOLE,
                  .operands = {[A] = {ROLE_IN, reflectors},
                               [B] = {ROLE_IN, k_vector},
                               [C] = {ROLE_OUT, m_by_n, .replaces = true}},
                  .accepts = dimensions_descend, .density = 2.0 / 3, .work = reflection_work,
                  .efficiency = 0.4, .column_ns = 1500, .gate = SOLVER_GATE},
    [OP_UNMQR] =
        {PLAN_WHOLE, .letters = {[FLAG_SIDE] = "LR", [FLAG_TRANS_A] = "NC"},
         .operands =
             {[A] = {ROLE_IN, reflectors}, [B] = {ROLE_IN, k_vector}, [C] = {ROLE_BOTH, m_by_n}},
         .accepts = reflectors_fit, .density = 1, .work = q_product_work, .efficiency = 0.4,
         .column_ns = 1500, .gate = SOLVER_GATE},
    /* A gets its QR or LQ factors, and D the solutions for C. */
    [OP_GELS] = {PLAN_WHOLE, .letters = {[FLAG_TRANS_A] = "NC"},
                 .operands = {[A] = {ROLE_BOTH, m_by_n, .scale_matters = true},
                              [C] = {ROLE_IN, right_hand_sides},
                              [D] = {ROLE_OUT, solutions, .replaces = true}},
                 .density = 8.0 / 3, .work = least_squares_work, .efficiency = 0.4,
                 .column_ns = 8000, .columns = least_of_m_and_n, .gate = SOLVER_GATE},

    /* These two differ only in the accuracy that they must reach: see their drivers. */
    [OP_GESVD] = SVD_ROW,
    [OP_GESDD] = SVD_ROW,
    /* Singular values up to alpha times the largest count as 0, and the count is the rank. D gets
     * the solutions for C, and E the right vectors. */
    [OP_GELSS] = {PLAN_WHOLE, .letters = {[FLAG_TRANS_A] = "N", [FLAG_JOB_RIGHT] = "NS"},
                  .operands = {[A] = {ROLE_IN, m_by_n, .scale_matters = true},
                               [B] = {ROLE_OUT, singular_values, ELEMENT_REAL},
                               [C] = {ROLE_IN, right_hand_sides},
                               [D] = {ROLE_OUT, solutions, .replaces = true},
                               [E] = {ROLE_OUT, right_vectors, .replaces = true}},
                  .complete = count_is_rank, .density = 26.0 / 3, .work = minimum_norm_work,
                  .efficiency = 0.06, .column_ns = 30000, .columns = least_of_m_and_n,
                  FIXED_ROUTE(20.0 / 3 * CUBE(SVD_ORDER))},

    /* B and D get the eigenvalues, and C the right vectors. */
    [OP_GEEV] = {PLAN_WHOLE, .letters = {[FLAG_JOB] = "NV"},
                 .operands = {[A] = {ROLE_IN, k_by_k, .scale_matters = true},
                              [B] = {ROLE_OUT, k_vector},
                              [C] = {ROLE_OUT, all_vectors},
                              [D] = {ROLE_OUT, imaginary_parts}},
                 .complete = all_are_m, .density = 12, .efficiency = 0.01, .column_ns = 200000,
                 FIXED_ROUTE(12 * CUBE(GENERAL_ORDER))},

    /* Kernels that only drivers launch. Those that compute have a row, which lists only their
     * outputs. */
    [OP_ADD] = {.operands = {[C] = {ROLE_BOTH, m_by_n}}},
    [OP_SCALE] = {.operands = {[C] = {ROLE_BOTH, m_by_n}}},
    [OP_TRMM_FROM] = {.operands = {[C] = {ROLE_OUT, m_by_n}}, .density = 0.5},
    [OP_SVD_POLAR] = SVD_KERNEL_ROW,
    [OP_SVD_BIDIAGONAL] = SVD_KERNEL_ROW,
};

void call_complete_dimensions(struct call *call)
{
    if (call_operation(call)->complete)
        call_operation(call)->complete(call);
}

double call_multiply_adds(const struct call *call)
{
    const struct operation *row = call_operation(call);
    return row->work ? row->work(call)
                     : row->density * (double)call->m * (double)call->n * (double)call->k;
}

int64_t call_columns(const struct call *call)
{
    return call_operation(call)->columns ? call_operation(call)->columns(call) : call->k;
}

double call_flops(const struct call *call)
{
    return call_multiply_adds(call) * (type_is_complex(call->type) ? 8 : 2);
}
