/* The table of names, for entry points, errors, reports and settings. A row says which operation
 * serves a routine, where each argument stands, and the least workspace that its caller must
 * give. */
#pragma once

#include "routines/call.h"
#include "routines/workspaces.h"

enum { ROUTINE_NAME_BYTES = 32, ROUTINE_MAX_ARGUMENTS = 24 };

enum argument {
    ARG_END,
    ARG_FLAG, /* plus an enum flag */
    ARG_M = ARG_FLAG + FLAG_COUNT,
    ARG_N,
    ARG_K,
    ARG_ALPHA,
    ARG_BETA,
    ARG_DATA, /* plus an enum operand */
    ARG_LD = ARG_DATA + OPERAND_COUNT,
    ARG_WORK = ARG_LD + OPERAND_COUNT,
    ARG_REAL_WORK,
    ARG_INTEGER_WORK,
    ARG_WORK_LENGTH, /* these three are in the order of struct lengths */
    ARG_REAL_WORK_LENGTH,
    ARG_INTEGER_WORK_LENGTH,
    ARG_COUNT, /* receives call.count */
    ARG_INFO,
    /* Arguments that only an entry point reads or writes. */
    ARG_PROBLEM,
    ARG_LEFT_JOB,
    ARG_LOW,
    ARG_HIGH,
    ARG_FIRST,
    ARG_LAST,
    ARG_TOLERANCE,
    ARG_SUPPORT,
    ARG_FAILURES,

    /* Added to an argument that only some of the types have. */
    IF_REAL = 0x100,
    IF_COMPLEX = 0x200,
};

struct routine_row {
    const char *names[2]; /* real and complex, without the type's letter; NULL if there is none */
    enum op op;
    /* Each Fortran argument in order, as an enum argument, ending with ARG_END. */
    uint16_t arguments[ROUTINE_MAX_ARGUMENTS + 1];
    struct lengths (*least_workspace)(const struct call *call);
};

extern const struct routine_row routines[ROUTINE_COUNT];

/* Writes a name such as "dgemm". Returns false if the routine lacks that type, like a real hemm. */
bool routine_name(enum routine routine, enum type type, char name[ROUTINE_NAME_BYTES]);

/* Looks up a lower-case name, and sets *routine. Returns a mask with bit `type` set for each type
 * that matches: one for "dgemm", all for "gemm", and none for an unknown name. */
unsigned routine_find(const char *name, enum routine *routine);

/* The first routine that the operation serves. */
enum routine routine_of(enum op op);

/* Lists the arguments that the routine has in this type, and returns how many. */
int routine_arguments(enum routine routine, enum type type,
                      enum argument arguments[ROUTINE_MAX_ARGUMENTS]);

/* The field for ARG_M, ARG_N or ARG_K, or NULL for any other argument. */
int64_t *argument_dimension(struct call *call, enum argument argument);

/* Whether an element of a row's `arguments` applies to this type: see IF_REAL and IF_COMPLEX. */
static inline bool argument_is_in_type(uint16_t listed, enum type type)
{
    return !(listed & (type_is_complex(type) ? IF_REAL : IF_COMPLEX));
}

static inline bool argument_is_dimension(enum argument argument)
{
    return argument >= ARG_M && argument <= ARG_K;
}

static inline bool argument_is_scalar(enum argument argument)
{
    return argument == ARG_ALPHA || argument == ARG_BETA;
}

static inline bool argument_is_flag(enum argument argument)
{
    return argument >= ARG_FLAG && argument < ARG_M;
}

static inline bool argument_is_data(enum argument argument)
{
    return argument >= ARG_DATA && argument < ARG_LD;
}

static inline bool argument_is_ld(enum argument argument)
{
    return argument >= ARG_LD && argument < ARG_WORK;
}

static inline bool argument_is_length(enum argument argument)
{
    return argument >= ARG_WORK_LENGTH && argument <= ARG_INTEGER_WORK_LENGTH;
}
