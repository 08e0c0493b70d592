/* The functions that the rows of operations.c point to: operands' extents, derived dimensions, and
 * work in multiply-adds. */
#pragma once

#include "base/sizes.h"
#include "routines/call.h"

static inline struct extent m_by_n(const struct call *call)
{
    return (struct extent){call->m, call->n};
}

static inline struct extent k_by_k(const struct call *call)
{
    return (struct extent){call->k, call->k};
}

static inline struct extent k_vector(const struct call *call)
{
    return (struct extent){call->k, 1};
}

static inline struct extent m_by_k_as_stored(const struct call *call)
{
    return call->trans_a == 'N' ? (struct extent){call->m, call->k}
                                : (struct extent){call->k, call->m};
}

static inline struct extent k_by_n_as_stored(const struct call *call)
{
    return call->trans_b == 'N' ? (struct extent){call->k, call->n}
                                : (struct extent){call->n, call->k};
}

static inline struct extent n_triangle(const struct call *call)
{
    return (struct extent){call->n, call->n, call->uplo};
}

static inline struct extent k_triangle(const struct call *call)
{
    return (struct extent){call->k, call->k, call->uplo};
}

static inline struct extent k_triangle_by_diag(const struct call *call)
{
    return (struct extent){call->k, call->k, call->uplo, call->diag == 'U'};
}

/* Eigenvectors fill all of A. Without them LAPACK destroys A, and blasmux leaves A unchanged. */
static inline struct extent all_vectors(const struct call *call)
{
    return call->job == 'V' ? k_by_k(call) : (struct extent){0};
}

static inline void m_is_n(struct call *call)
{
    call->m = call->n;
}

static inline void k_is_m(struct call *call)
{
    call->k = call->m;
}

static inline void all_are_m(struct call *call)
{
    call->k = call->n = call->m;
}

static inline void k_by_side(struct call *call)
{
    call->k = call->side == 'L' ? call->m : call->n;
}

static inline void k_is_least(struct call *call)
{
    call->k = min64(call->m, call->n);
}

/* Each of k steps updates what is left of an m by n matrix. */
static inline double elimination_work(const struct call *call)
{
    double m = (double)call->m;
    double n = (double)call->n;
    double k = (double)call->k;
    return m * n * k - (m + n) * k * k / 2 + k * k * k / 3;
}

static inline double reflection_work(const struct call *call)
{
    return 2 * elimination_work(call);
}

static inline double lu_solve_work(const struct call *call)
{
    double k = (double)call->k;
    return k * k * (k / 3 + (double)call->n);
}

static inline double cholesky_solve_work(const struct call *call)
{
    double k = (double)call->k;
    return k * k * (k / 6 + (double)call->n);
}

/* For a range of eigenvalues, n is the most that the range can hold, and `count` is how many were
 * found. */

static inline void range_complete(struct call *call)
{
    call->k = call->m;
    call->count = call->n = call->range == 'I' ? call->n : call->m;
}

static inline bool range_is_valid(const struct call *call)
{
    if (call->range == 'V')
        return !call->m || call->low < call->high;
    return call->range == 'A' ||
           (call->first >= 0 && call->n >= min64(call->m, 1) && call->n <= call->m - call->first);
}

static inline struct extent range_values(const struct call *call)
{
    return (struct extent){call->n, 1};
}

static inline struct extent found_values(const struct call *call)
{
    return (struct extent){call->count, 1};
}

static inline struct extent range_vectors(const struct call *call)
{
    return call->job == 'V' ? m_by_n(call) : (struct extent){0};
}

static inline struct extent found_vectors(const struct call *call)
{
    return call->job == 'V' ? (struct extent){call->m, call->count} : (struct extent){0};
}

/* The reduction to tridiagonal form costs the same whatever the range is. */
static inline double eigen_work(const struct call *call)
{
    return 2 * (double)call->m * (double)call->m * (double)call->m;
}

static inline double generalised_work(const struct call *call)
{
    return 1.5 * eigen_work(call);
}

/* Q is the product of k reflectors, each stored below the diagonal. */

static inline struct extent reflectors(const struct call *call)
{
    return (struct extent){call->side == 'R' ? call->n : call->m, call->k, 'L', true};
}

static inline bool reflectors_fit(const struct call *call)
{
    return call->k <= reflectors(call).rows;
}

static inline bool dimensions_descend(const struct call *call)
{
    return call->side != 'R' && call->m >= call->n && call->n >= call->k;
}

static inline double q_product_work(const struct call *call)
{
    double other = (double)(call->side == 'R' ? call->m : call->n);
    return (2 * (double)reflectors(call).rows - (double)call->k) * (double)call->k * other;
}

/* In least squares, A is m by n, and there are k right-hand sides. */

static inline int64_t least_of_m_and_n(const struct call *call)
{
    return min64(call->m, call->n);
}

static inline struct extent right_hand_sides(const struct call *call)
{
    return (struct extent){call->trans_a == 'N' ? call->m : call->n, call->k};
}

/* A solution that is shorter than its right-hand side is followed by its residual. */
static inline struct extent solutions(const struct call *call)
{
    return (struct extent){max64(call->m, call->n), call->k};
}

static inline double least_squares_work(const struct call *call)
{
    double longer = (double)max64(call->m, call->n);
    double shorter = (double)min64(call->m, call->n);
    return (longer - shorter / 3) * shorter * shorter + 2 * longer * shorter * (double)call->k;
}

/* Singular vectors: 'S' for the first k, 'A' for all, 'N' for none. */

static inline struct extent left_vectors(const struct call *call)
{
    return call->job == 'N' ? (struct extent){0}
                            : (struct extent){call->m, call->job == 'A' ? call->m : call->k};
}

static inline struct extent right_vectors(const struct call *call)
{
    return call->job_right == 'N'
               ? (struct extent){0}
               : (struct extent){call->job_right == 'A' ? call->n : least_of_m_and_n(call),
                                 call->n};
}

static inline struct extent singular_values(const struct call *call)
{
    return (struct extent){least_of_m_and_n(call), 1};
}

static inline double svd_work(const struct call *call)
{
    double longer = (double)max64(call->m, call->n);
    double shorter = (double)call->k;
    bool completes = (call->m > call->n ? call->job : call->job_right) == 'A';
    return (longer + 2 * (completes ? longer * longer / greater(shorter, 1) : longer) +
            4 * shorter) *
           shorter * shorter;
}

static inline void count_is_rank(struct call *call)
{
    call->count = least_of_m_and_n(call);
}

static inline double minimum_norm_work(const struct call *call)
{
    double shorter = (double)least_of_m_and_n(call);
    return least_squares_work(call) + 6 * shorter * shorter * shorter;
}

/* A real geev returns the imaginary parts of its eigenvalues in a separate array. */
static inline struct extent imaginary_parts(const struct call *call)
{
    return type_is_complex(call->type) ? (struct extent){0} : k_vector(call);
}
