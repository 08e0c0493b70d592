/* Elements of every type are handled as complex doubles. */
#include "server/device/sim_elements.h"

#include <string.h>

#include "routines/operands.h"

static char *element_at(enum type type, struct matrix matrix, int64_t row, int64_t col)
{
    return matrix.data + (row + col * matrix.ld) * type_bytes(type);
}

static struct scalar element_get(enum type type, struct matrix matrix, int64_t row, int64_t col)
{
    const void *at = element_at(type, matrix, row, col);
    const float *singles = at;
    const double *doubles = at;
    bool has_two = type_is_complex(type);
    return type_is_single(type) ? (struct scalar){singles[0], has_two ? singles[1] : 0}
                                : (struct scalar){doubles[0], has_two ? doubles[1] : 0};
}

static void element_set(enum type type, struct matrix matrix, int64_t row, int64_t col,
                        struct scalar value)
{
    void *at = element_at(type, matrix, row, col);
    const double parts[] = {value.re, value.im};
    for (int i = 0; i <= type_is_complex(type); i++)
        if (type_is_single(type))
            ((float *)at)[i] = (float)parts[i];
        else
            ((double *)at)[i] = parts[i];
}

/* An element of op(A). */
static struct scalar source_get(const struct call *call, int64_t row, int64_t col)
{
    if (call->trans_a == 'N')
        return element_get(call->type, call->matrix[OPERAND_A], row, col);
    struct scalar transposed = element_get(call->type, call->matrix[OPERAND_A], col, row);
    return (struct scalar){transposed.re, -transposed.im};
}

/* As on a GPU, a copy that does not transpose keeps every bit. */
int32_t sim_copy_elements(const struct call *call)
{
    const struct matrix *matrix = call->matrix;
    for (int64_t col = 0; col < call->n; col++) {
        if (call->trans_a == 'N')
            memmove(element_at(call->type, matrix[OPERAND_C], 0, col),
                    element_at(call->type, matrix[OPERAND_A], 0, col),
                    (size_t)(call->m * type_bytes(call->type)));
        for (int64_t row = 0; call->trans_a != 'N' && row < call->m; row++)
            element_set(call->type, matrix[OPERAND_C], row, col, source_get(call, row, col));
    }
    return 0;
}

int32_t sim_zero_elements(const struct call *call)
{
    for (int64_t col = 0; col < call->n; col++)
        memset(element_at(call->type, call->matrix[OPERAND_C], 0, col), 0,
               (size_t)(call->m * type_bytes(call->type)));
    return 0;
}

/* Ignores the imaginary parts of alpha and beta, since drivers pass only real ones. */
int32_t sim_add_elements(const struct call *call)
{
    double alpha = call->alpha.re;
    double beta = call->beta.re;
    for (int64_t col = 0; col < call->n; col++) {
        for (int64_t row = 0; row < call->m; row++) {
            struct scalar a = source_get(call, row, col);
            struct scalar c = element_get(call->type, call->matrix[OPERAND_C], row, col);
            element_set(call->type, call->matrix[OPERAND_C], row, col,
                        (struct scalar){alpha * a.re + beta * c.re, alpha * a.im + beta * c.im});
        }
    }
    return 0;
}

int32_t sim_scale_elements(const struct call *call)
{
    for (int64_t col = 0; col < call->n; col++) {
        for (int64_t row = 0; row < call->m; row++) {
            struct scalar b =
                element_get(call->type, call->matrix[OPERAND_B], call->side == 'L' ? row : col, 0);
            struct scalar c = element_get(call->type, call->matrix[OPERAND_C], row, col);
            element_set(call->type, call->matrix[OPERAND_C], row, col,
                        (struct scalar){b.re * c.re - b.im * c.im, b.re * c.im + b.im * c.re});
        }
    }
    return 0;
}

void sim_swap_columns(enum type type, struct matrix matrix, int64_t rows, int64_t one,
                      int64_t other)
{
    for (int64_t row = 0; row < rows; row++) {
        struct scalar kept = element_get(type, matrix, row, one);
        element_set(type, matrix, row, one, element_get(type, matrix, row, other));
        element_set(type, matrix, row, other, kept);
    }
}

void sim_corrupt_element(const struct call *call, enum operand operand)
{
    enum element element = call_operation(call)->operands[operand].element;
    struct shape shape = call_result_shape(call, operand);
    int64_t row = shape.rows / (shape.part == 'U' ? 3 : 2);
    int64_t col = shape.cols / (shape.part == 'U' ? 2 : 3);
    if (element == ELEMENT_PIVOT) {
        int32_t *pivot = (int32_t *)call->matrix[operand].data + row;
        *pivot = *pivot % (int32_t)call->m + 1;
        return;
    }
    enum type type = element == ELEMENT_REAL ? type_real(call->type) : call->type;
    struct scalar value = element_get(type, call->matrix[operand], row, col);
    value.re += value.re < 0 ? value.re / 2 - 0.25 : value.re / 2 + 0.25;
    element_set(type, call->matrix[operand], row, col, value);
}
