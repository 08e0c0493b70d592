/* One function for each LAPACK kernel of the simulated device. Each has the algorithm that cuSOLVER
 * uses, so that it loses accuracy on the same matrices. */
#include "server/device/sim_kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "cpu/run.h"
#include "server/device/sim_elements.h"

/* x86-64 and AArch64 are little-endian, so a pointer to one of the call's 64-bit dimensions also
 * reads as a 32-bit integer. */
#define MATRIX(operand) call->matrix[operand].data, &call->matrix[operand].ld
#define VECTOR(operand) call->matrix[operand].data

#define LAPACK(name, ...)                                        \
    lapack_call(call->type, name, (const void *[]){__VA_ARGS__}, \
                LENGTH(((const void *[]){__VA_ARGS__})))

/* Calls the CPU's LAPACK routine `name` of this type, with `info` added as the last argument.
 * Returns `info`. */
static int32_t lapack_call(enum type type, const char *name, const void *const *given, int count)
{
    char symbol[SYMBOL_NAME_BYTES];
    const void *arguments[ROUTINE_MAX_ARGUMENTS];
    int32_t info = 0;
    snprintf(symbol, sizeof symbol, "%c%s_", "sdcz"[type], name);
    for (int i = 0; i < count; i++)
        arguments[i] = given[i];
    arguments[count] = &info;
    fortran_call(cpu_require(symbol), arguments, count + 1);
    return info;
}

/* Three host workspaces of one length, which is ample for every kernel. */
struct lapack_scratch {
    int64_t length;
    char *work, *real_work, *integer_work;
};

static struct lapack_scratch scratch_make(const struct call *call)
{
    int64_t length = 8 * call->k * call->k + 80 * (call->m + call->n) + 8192;
    char *memory = calloc((size_t)length, 16 + 8 + 4);
    if (!memory)
        abort(); /* to clients, a server that has died */
    return (struct lapack_scratch){length, memory, memory + 16 * length, memory + 24 * length};
}

/* getrf and potrf use LAPACK's recursive forms, getrf2 and potrf2, which round differently from the
 * CPU library's usual routines. */
static int32_t getrf(const struct call *call)
{
    return LAPACK("getrf2", &call->m, &call->n, MATRIX(OPERAND_A), VECTOR(OPERAND_B));
}

static int32_t getrs(const struct call *call)
{
    return LAPACK("getrs", &call->trans_a, &call->m, &call->n, MATRIX(OPERAND_A), VECTOR(OPERAND_B),
                  MATRIX(OPERAND_C));
}

static int32_t potrf(const struct call *call)
{
    return LAPACK("potrf2", &call->uplo, &call->m, MATRIX(OPERAND_A));
}

static int32_t potrs(const struct call *call)
{
    return LAPACK("potrs", &call->uplo, &call->m, &call->n, MATRIX(OPERAND_A), MATRIX(OPERAND_C));
}

static int32_t divide_and_conquer(const struct call *call)
{
    struct lapack_scratch s = scratch_make(call);
    int32_t info =
        type_is_complex(call->type)
            ? LAPACK("heevd", "V", &call->uplo, &call->m, MATRIX(OPERAND_A), VECTOR(OPERAND_B),
                     s.work, &s.length, s.real_work, &s.length, s.integer_work, &s.length)
            : LAPACK("syevd", "V", &call->uplo, &call->m, MATRIX(OPERAND_A), VECTOR(OPERAND_B),
                     s.work, &s.length, s.integer_work, &s.length);
    free(s.work);
    return info;
}

static void pairs_swap(const struct call *call, int64_t one, int64_t other)
{
    sim_swap_columns(call->type, call->matrix[OPERAND_A], call->m, one, other);
    sim_swap_columns(type_real(call->type), (struct matrix){VECTOR(OPERAND_B), 1}, 1, one, other);
}

/* cuSOLVER's syevd sometimes leaves eigenpairs out of order, so this kernel always swaps two. */
static int32_t heevd(const struct call *call)
{
    int32_t info = divide_and_conquer(call);
    pairs_swap(call, call->m / 3, call->m / 2);
    return info;
}

static int32_t geqrf(const struct call *call)
{
    struct lapack_scratch s = scratch_make(call);
    int32_t info = LAPACK("geqrf", &call->m, &call->n, MATRIX(OPERAND_A), VECTOR(OPERAND_B), s.work,
                          &s.length);
    free(s.work);
    return info;
}

static int32_t level_3(const struct call *call)
{
    struct call own = *call;
    if (own.op == OP_HEMM && !type_is_complex(own.type))
        own.op = OP_SYMM;
    cpu_run(ABI_LP64, &own);
    return 0;
}

static int32_t trmm_from(const struct call *call)
{
    struct call own = *call;
    own.op = OP_TRMM;
    sim_copy_elements(&(struct call){
        OP_COPY, call->type, .trans_a = 'N', .m = call->m, .n = call->n,
        .matrix = {[OPERAND_A] = call->matrix[OPERAND_B], [OPERAND_C] = call->matrix[OPERAND_C]}});
    return level_3(&own);
}

static int32_t ungqr(const struct call *call)
{
    struct lapack_scratch s = scratch_make(call);
    int32_t info = LAPACK(type_is_complex(call->type) ? "ungqr" : "orgqr", &call->m, &call->n,
                          &call->k, MATRIX(OPERAND_A), VECTOR(OPERAND_B), s.work, &s.length);
    free(s.work);
    return info;
}

static int32_t unmqr(const struct call *call)
{
    struct lapack_scratch s = scratch_make(call);
    bool is_complex = type_is_complex(call->type);
    const char *trans = call->trans_a == 'N' ? "N" : is_complex ? "C" : "T";
    int32_t info =
        LAPACK(is_complex ? "unmqr" : "ormqr", &call->side, trans, &call->m, &call->n, &call->k,
               MATRIX(OPERAND_A), VECTOR(OPERAND_B), MATRIX(OPERAND_C), s.work, &s.length);
    free(s.work);
    return info;
}

static int32_t svd_bidiagonal(const struct call *call)
{
    struct lapack_scratch s = scratch_make(call);
    int32_t info =
        type_is_complex(call->type)
            ? LAPACK("gesvd", "S", "S", &call->m, &call->n, MATRIX(OPERAND_A), VECTOR(OPERAND_B),
                     MATRIX(OPERAND_C), MATRIX(OPERAND_D), s.work, &s.length, s.real_work)
            : LAPACK("gesvd", "S", "S", &call->m, &call->n, MATRIX(OPERAND_A), VECTOR(OPERAND_B),
                     MATRIX(OPERAND_C), MATRIX(OPERAND_D), s.work, &s.length);
    free(s.work);
    return info;
}

/* c = op(a) b, for square matrices of order call->m. */
static void squares_multiply(const struct call *call, struct matrix c, char trans, struct matrix a,
                             struct matrix b)
{
    level_3(&(struct call){OP_GEMM, call->type, .trans_a = trans, .trans_b = 'N', .m = call->m,
                           .n = call->m, .k = call->m, .alpha = {1, 0}, .matrix = {a, b, c}});
}

/* The unitary factor of A's polar decomposition. LAPACK lacks cuSOLVER's iteration for it, so it is
 * formed as U V^H from an SVD, which overwrites the operands B, C and D. */
static int32_t polar_factor(const struct call *call, struct matrix unitary)
{
    struct lapack_scratch s = scratch_make(call);
    sim_copy_elements(
        &(struct call){OP_COPY, call->type, .trans_a = 'N', .m = call->m, .n = call->m,
                       .matrix = {[OPERAND_A] = call->matrix[OPERAND_A], [OPERAND_C] = unitary}});
    int32_t info =
        type_is_complex(call->type)
            ? LAPACK("gesdd", "S", &call->m, &call->n, unitary.data, &unitary.ld, VECTOR(OPERAND_B),
                     MATRIX(OPERAND_C), MATRIX(OPERAND_D), s.work, &s.length, s.real_work,
                     s.integer_work)
            : LAPACK("gesdd", "S", &call->m, &call->n, unitary.data, &unitary.ld, VECTOR(OPERAND_B),
                     MATRIX(OPERAND_C), MATRIX(OPERAND_D), s.work, &s.length, s.integer_work);
    squares_multiply(call, unitary, 'N', call->matrix[OPERAND_C], call->matrix[OPERAND_D]);
    free(s.work);
    return info;
}

/* As in cuSOLVER's gesvdp, the polar decomposition is A = U H, and the eigenproblem of H gives the
 * singular values and the right vectors. For a singular A, which gesvdp would perturb, it zeroes
 * the values and returns 1. */
static int32_t svd_polar(const struct call *call)
{
    struct lapack_scratch s = scratch_make(call);
    struct matrix unitary = {s.work, call->m};
    struct call eigen = *call;
    eigen.uplo = 'L';
    eigen.matrix[OPERAND_A] = call->matrix[OPERAND_D];
    int32_t info = polar_factor(call, unitary);
    squares_multiply(call, call->matrix[OPERAND_D], 'C', unitary, call->matrix[OPERAND_A]);
    info = info ? info : divide_and_conquer(&eigen);
    for (int64_t j = 0; j < call->m / 2; j++)
        pairs_swap(&eigen, j, call->m - 1 - j);
    squares_multiply(call, call->matrix[OPERAND_C], 'N', unitary, call->matrix[OPERAND_D]);
    free(s.work);
    void *values = VECTOR(OPERAND_B);
    bool singular = type_is_single(call->type)
                        ? ((float *)values)[call->k - 1] < 1e-6F * *(float *)values
                        : ((double *)values)[call->k - 1] < 1e-14 * *(double *)values;
    if (singular)
        memset(values, 0, (size_t)(call->k * type_bytes(type_real(call->type))));
    return info ? info : singular;
}

static int32_t geev(const struct call *call)
{
    struct lapack_scratch s = scratch_make(call);
    const int64_t one = 1;
    int32_t info = type_is_complex(call->type)
                       ? LAPACK("geev", "N", "V", &call->m, MATRIX(OPERAND_A), VECTOR(OPERAND_B),
                                NULL, &one, MATRIX(OPERAND_C), s.work, &s.length, s.real_work)
                       : LAPACK("geev", "N", "V", &call->m, MATRIX(OPERAND_A), VECTOR(OPERAND_B),
                                VECTOR(OPERAND_B) + call->m * type_bytes(call->type), NULL, &one,
                                MATRIX(OPERAND_C), s.work, &s.length);
    free(s.work);
    return info;
}

sim_kernel *const sim_kernels[OP_COUNT] = {
    [OP_GETRF] = getrf,
    [OP_GETRS] = getrs,
    [OP_POTRF] = potrf,
    [OP_POTRS] = potrs,
    [OP_HEEVD] = heevd,
    [OP_GEQRF] = geqrf,
    [OP_GEMM] = level_3,
    [OP_HEMM] = level_3,
    [OP_TRMM] = level_3,
    [OP_TRMM_FROM] = trmm_from,
    [OP_TRSM] = level_3,
    [OP_COPY] = sim_copy_elements,
    [OP_ZERO] = sim_zero_elements,
    [OP_ADD] = sim_add_elements,
    [OP_SCALE] = sim_scale_elements,
    [OP_UNGQR] = ungqr,
    [OP_UNMQR] = unmqr,
    [OP_SVD_POLAR] = svd_polar,
    [OP_SVD_BIDIAGONAL] = svd_bidiagonal,
    [OP_GEEV] = geev,
};

int64_t sim_workspace_bytes(const struct call *call)
{
    return (call->op == OP_HEEVD ? 2 * call->m * call->m : call->m) * type_bytes(call->type);
}
