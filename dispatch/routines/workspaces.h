/* The least workspaces that LAPACK 3.12 accepts, for the rows of names.c. The call's dimensions
 * must be valid, and at most 2^30. */
#pragma once

#include "base/sizes.h"
#include "routines/call.h"

/* The lengths of LAPACK's work, rwork and iwork, in elements. */
struct lengths {
    int64_t of[3];
};

static inline struct lengths n_workspace(const struct call *call)
{
    return (struct lengths){{call->n}};
}

static inline struct lengths heevd_workspace(const struct call *call)
{
    int64_t n = call->m;
    bool is_complex = type_is_complex(call->type);
    if (n <= 1)
        return (struct lengths){{1, 1, 1}};
    if (call->job != 'V')
        return (struct lengths){{is_complex ? n + 1 : 2 * n + 1, n, 1}};
    return (struct lengths){
        {is_complex ? 2 * n + n * n : 1 + 6 * n + 2 * n * n, 1 + 5 * n + 2 * n * n, 3 + 5 * n}};
}

static inline struct lengths heev_workspace(const struct call *call)
{
    return (struct lengths){{(type_is_complex(call->type) ? 2 : 3) * call->m - 1}};
}

static inline struct lengths heevr_workspace(const struct call *call)
{
    return (struct lengths){
        {(type_is_complex(call->type) ? 2 : 26) * call->m, 24 * call->m, 10 * call->m}};
}

static inline struct lengths heevx_workspace(const struct call *call)
{
    return (struct lengths){{(type_is_complex(call->type) ? 2 : 8) * call->m}};
}

static inline struct lengths unmqr_workspace(const struct call *call)
{
    return (struct lengths){{call->side == 'L' ? call->n : call->m}};
}

static inline struct lengths gels_workspace(const struct call *call)
{
    int64_t least = min64(call->m, call->n);
    return (struct lengths){{least + max64(least, call->k)}};
}

static inline struct lengths gesvd_workspace(const struct call *call)
{
    int64_t longer = max64(call->m, call->n);
    return (struct lengths){{type_is_complex(call->type)
                                 ? 2 * call->k + longer
                                 : max64(3 * call->k + longer, 5 * call->k)}};
}

static inline struct lengths gesdd_workspace(const struct call *call)
{
    int64_t k = call->k;
    int64_t longer = max64(call->m, call->n);
    bool is_complex = type_is_complex(call->type);
    const char *a = call->matrix[OPERAND_A].data;
    if (call->job == 'N')
        return (struct lengths){{is_complex ? 2 * k + longer : 3 * k + max64(longer, 7 * k)}};
    if (call->matrix[OPERAND_C].data == a || call->matrix[OPERAND_D].data == a)
        return (struct lengths){
            {is_complex ? 2 * k * k + 2 * k + longer : 3 * k + max64(longer, 5 * k * k + 4 * k)}};
    return (struct lengths){
        {(is_complex ? k * k + 2 * k : 4 * k * k + 6 * k) + (call->job == 'A' ? longer : k)}};
}

static inline struct lengths gelss_workspace(const struct call *call)
{
    int64_t shorter = min64(call->m, call->n);
    int64_t longest = max64(max64(call->m, call->n), call->k);
    return (struct lengths){{type_is_complex(call->type)
                                 ? 2 * shorter + longest
                                 : 3 * shorter + max64(2 * shorter, longest)}};
}

static inline struct lengths gelsd_workspace(const struct call *call)
{
    enum { LEAF = 25 }; /* SMLSIZ: the order at which divide and conquer stops */
    int64_t shorter = min64(call->m, call->n);
    int64_t levels = shorter > LEAF ? log2_floor(shorter / (LEAF + 1)) + 1 : 0;
    int64_t dividing = type_is_complex(call->type)
                           ? 2 * shorter
                           : (12 + 2 * LEAF + 8 * levels) * shorter + (LEAF + 1) * (LEAF + 1);
    return (struct lengths){
        {max64(dividing + shorter * call->k, call->n > call->m ? 3 * shorter + call->n : 0)}};
}

static inline struct lengths geev_workspace(const struct call *call)
{
    return (struct lengths){{(type_is_complex(call->type) ? 2
                              : call->job == 'V'          ? 4
                                                          : 3) *
                             call->m}};
}
