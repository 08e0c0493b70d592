/* Turns a struct call back into a Fortran call. Fortran passes everything by address, so one list
 * of pointers serves every routine, type and integer width. */
#include "cpu/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/sizes.h"
#include "cpu/probe.h"
#include "routines/names.h"
#include "routines/operands.h"
#include "routines/parts.h"

/* Storage for one scalar argument. A library with 32-bit integers reads the low half of
 * `integer`. */
union fortran_value {
    int64_t integer;
    float singles[2];
    double doubles[2];
};

struct cpu_routine {
    cpu_function function;
    bool wide; /* it takes 64-bit integers */
};

static struct cpu_routine target_find(struct provider *provider, enum routine routine,
                                      enum type type)
{
    cpu_function function = provider ? provider_routine(provider, routine, type) : NULL;
    if (!function && (provider = cpu_provider(ABI_LP64)))
        function = provider_routine(provider, routine, type);
    if (function)
        return (struct cpu_routine){function, probe_width(provider) == WIDTH_64};
    char bare[ROUTINE_NAME_BYTES];
    char plain[ROUTINE_NAME_BYTES + 1];
    routine_name(routine, type, bare);
    snprintf(plain, sizeof plain, "%s_", bare);
    return (struct cpu_routine){cpu_require(plain), false};
}

static union fortran_value value_of_integer(int64_t integer, bool wide)
{
    if (!wide && integer > INT32_MAX) {
        log_write(LOG_ERROR,
                  "a dimension above 2^31 needs a CPU library with 64-bit integers: name one "
                  "in BLASMUX_CPU_BLAS");
        _exit(127);
    }
    return (union fortran_value){.integer = integer};
}

static union fortran_value value_of_scalar(struct scalar scalar, enum type type)
{
    if (type_is_single(type))
        return (union fortran_value){.singles = {(float)scalar.re, (float)scalar.im}};
    return (union fortran_value){.doubles = {scalar.re, scalar.im}};
}

/* Returns the address to pass for an argument: a field of `call`, a matrix, or else `value`, which
 * it fills in. */
static const void *argument_of(const struct call *call, enum argument argument, bool wide,
                               union fortran_value *value)
{
    if (argument_is_flag(argument))
        return &call->flags[argument - ARG_FLAG];
    if (argument_is_data(argument))
        return call->matrix[argument - ARG_DATA].data;
    if (argument_is_scalar(argument))
        *value = value_of_scalar(argument == ARG_ALPHA ? call->alpha : call->beta, call->type);
    else if (argument_is_ld(argument))
        *value = value_of_integer(call->matrix[argument - ARG_LD].ld, wide);
    else
        *value = value_of_integer(*argument_dimension((struct call *)call, argument), wide);
    return value;
}

void fortran_call(cpu_function function, const void *const *arguments, int count)
{
    typedef uintptr_t w;
    w x[ROUTINE_MAX_ARGUMENTS + 4];
    for (int i = 0; i < LENGTH(x); i++)
        x[i] = i < count ? (w)arguments[i] : 1;
    ((void (*)(w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w,
               w))function)(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10],
                            x[11], x[12], x[13], x[14], x[15], x[16], x[17], x[18], x[19], x[20],
                            x[21], x[22], x[23], x[24], x[25], x[26], x[27]);
}

static void part_run(struct provider *provider, const struct call *call)
{
    enum routine routine = routine_of(call->op);
    struct cpu_routine target = target_find(provider, routine, call->type);
    enum argument listed[ROUTINE_MAX_ARGUMENTS];
    union fortran_value values[ROUTINE_MAX_ARGUMENTS];
    const void *arguments[ROUTINE_MAX_ARGUMENTS];
    int count = routine_arguments(routine, call->type, listed);
    for (int i = 0; i < count; i++)
        arguments[i] = argument_of(call, listed[i], target.wide, &values[i]);
    fortran_call(target.function, arguments, count);
}

static void rectangle_run(struct provider *provider, const struct call *call, struct block block)
{
    struct parts parts;
    parts_of_block(&parts, call, block);
    for (int i = 0; i < parts.count; i++)
        part_run(provider, &parts.calls[i]);
}

/* Computes gemmt, which many libraries lack, from gemm. The triangle of C is covered by its
 * diagonal elements, and then by off-diagonal squares whose edge doubles. */
static void triangle_run(struct provider *provider, const struct call *call)
{
    for (int64_t i = 0; i < call->n; i++)
        rectangle_run(provider, call, (struct block){i, i, 1, 1});
    for (int64_t edge = 1; edge < call->n; edge *= 2) {
        for (int64_t at = 0; at + edge < call->n; at += 2 * edge) {
            int64_t remaining = min64(edge, call->n - at - edge);
            rectangle_run(provider, call,
                          call->uplo == 'L' ? (struct block){at + edge, at, remaining, edge}
                                            : (struct block){at, at + edge, edge, remaining});
        }
    }
}

void provider_run(struct provider *provider, const struct call *call)
{
    if (call_operation(call)->form == FORM_GENERAL && call_shape(call, OPERAND_C).part)
        triangle_run(provider, call);
    else
        part_run(provider, call);
}

void provider_run_block(struct provider *provider, const struct call *call, struct block block)
{
    struct parts parts;
    parts_of_block(&parts, call, block);
    for (int i = 0; i < parts.count; i++)
        provider_run(provider, &parts.calls[i]);
}

void cpu_run(enum abi abi, const struct call *call)
{
    provider_run(cpu_provider(abi), call);
}
