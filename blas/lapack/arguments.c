/* Reads and writes a caller's arguments, in its own integer width. */
#include "blas/lapack/arguments.h"

void *lapack_argument(const struct lapack_call *lapack, enum argument argument)
{
    for (int i = 0; i < lapack->count; i++)
        if (lapack->listed[i] == argument)
            return lapack->given[i];
    return NULL;
}

int64_t lapack_integer(const struct lapack_call *lapack, enum argument argument)
{
    const void *address = lapack_argument(lapack, argument);
    return address ? fortran_integer(address, lapack->wide) : 0;
}

double lapack_real(const struct lapack_call *lapack, enum argument argument)
{
    const void *address = lapack_argument(lapack, argument);
    return address ? fortran_real(address, lapack->call->type) : 0;
}

void lapack_store(const struct lapack_call *lapack, enum argument argument, int64_t index,
                  int64_t value)
{
    void *address = lapack_argument(lapack, argument);
    if (address && lapack->wide)
        ((int64_t *)address)[index] = value;
    else if (address)
        ((int32_t *)address)[index] = (int32_t)value;
}

void arguments_read(const struct lapack_call *lapack)
{
    struct call *call = lapack->call;
    for (int i = 0; i < lapack->count; i++) {
        enum argument argument = lapack->listed[i];
        if (argument_is_data(argument))
            call->matrix[argument - ARG_DATA].data = lapack->given[i];
        else
            fortran_argument_read(call, argument, lapack->given[i], lapack->wide);
    }
}

void vectors_complete(const struct lapack_call *lapack)
{
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct matrix *matrix = &lapack->call->matrix[operand];
        if (!matrix->ld && !lapack_argument(lapack, ARG_LD + operand))
            matrix->ld = max64(call_shape(lapack->call, operand).rows, 1);
    }
}
