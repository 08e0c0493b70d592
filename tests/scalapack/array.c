/* Finds each index's owner one by one, which is slow but easy to verify. */
#include "tests/scalapack/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void Czgsum2d(int context, const char *scope, const char *topology, int m, int n, void *a, int ld,
              int row, int col);

static uint64_t state;
static void *taken[256];
static int taken_count;

void random_seed(uint64_t seed)
{
    state = seed;
}

int random_between(int low, int high)
{
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return low + (int)((state >> 33) % (uint64_t)(high - low + 1));
}

void *arena_alloc(size_t count, size_t bytes)
{
    void *memory = calloc(count ? count : 1, bytes);
    if (!memory || taken_count == sizeof taken / sizeof *taken)
        abort();
    return taken[taken_count++] = memory;
}

void arena_free(void)
{
    while (taken_count)
        free(taken[--taken_count]);
}

size_t element_bytes(char type)
{
    return type == 's' ? 4 : type == 'z' ? 16 : 8;
}

double complex element_get(char type, const void *data, size_t index)
{
    return type == 's'   ? ((const float *)data)[index]
           : type == 'd' ? ((const double *)data)[index]
           : type == 'c' ? ((const float complex *)data)[index]
                         : ((const double complex *)data)[index];
}

void element_set(char type, void *data, size_t index, double complex value)
{
    if (type == 's')
        ((float *)data)[index] = (float)creal(value);
    else if (type == 'd')
        ((double *)data)[index] = creal(value);
    else if (type == 'c')
        ((float complex *)data)[index] = (float complex)value;
    else
        ((double complex *)data)[index] = value;
}

static int owner_of(const struct array *array, int dimension, int index)
{
    const struct array_axis *axis = &array->axis[dimension];
    int block = index < axis->first_block ? 0 : 1 + (index - axis->first_block) / axis->block;
    return (axis->source + block) % array->grid->size[dimension];
}

static int owned_below(const struct array *array, int dimension, int index)
{
    int count = 0;
    for (int i = 0; i < index; i++)
        count += owner_of(array, dimension, i) == array->grid->own[dimension];
    return count;
}

int array_local(const struct array *array, int dimension, int index)
{
    bool owned = owner_of(array, dimension, index) == array->grid->own[dimension];
    return owned ? owned_below(array, dimension, index) : -1;
}

void array_allocate(struct array *array, int padding, bool extended)
{
    const struct array_axis *rows = &array->axis[0];
    const struct array_axis *cols = &array->axis[1];
    int local_rows = owned_below(array, 0, rows->length);
    array->ld = (local_rows ? local_rows : 1) + padding;
    array->local_cols = owned_below(array, 1, cols->length);
    array->start[0] = rows->start + 1;
    array->start[1] = cols->start + 1;
    const int head[] = {1 + extended, array->grid->context, rows->length,
                        cols->length, rows->first_block,    cols->first_block};
    const int tail[] = {rows->block, cols->block, rows->source, cols->source, array->ld};
    memcpy(array->descriptor, head, sizeof head);
    memcpy(array->descriptor + (extended ? 6 : 4), tail, sizeof tail);
    size_t elements = (size_t)array->ld * (size_t)array->local_cols;
    array->data = arena_alloc(elements, element_bytes(array->type));
    for (size_t i = 0; i < elements; i++)
        element_set(array->type, array->data, i, NAN);
}

bool array_spans(const struct array *array)
{
    for (int dimension = 0; dimension < 2; dimension++) {
        unsigned owners = 0;
        for (int i = 0; i < array->axis[dimension].count; i++)
            owners |= 1U << owner_of(array, dimension, array->axis[dimension].start + i);
        if (__builtin_popcount(owners) < array->grid->size[dimension])
            return false;
    }
    return true;
}

/* Copies the operand's local elements from `in`, or to `out`. */
static void operand_visit(const struct array *array, const double complex *in, double complex *out)
{
    const struct array_axis *rows = &array->axis[0];
    const struct array_axis *cols = &array->axis[1];
    int first_row = owned_below(array, 0, rows->start);
    for (int j = 0; j < cols->count; j++) {
        int col = array_local(array, 1, cols->start + j);
        for (int i = 0, row = first_row; col >= 0 && i < rows->count; i++) {
            if (owner_of(array, 0, rows->start + i) != array->grid->own[0])
                continue;
            size_t index = (size_t)row++ + (size_t)col * (size_t)array->ld;
            if (in)
                element_set(array->type, array->data, index, in[i + j * rows->count]);
            if (out)
                out[i + j * rows->count] = element_get(array->type, array->data, index);
        }
    }
}

void array_fill(struct array *array, const double complex *dense)
{
    operand_visit(array, dense, NULL);
}

double complex *array_collect(const struct array *array)
{
    int count = array->axis[0].count * array->axis[1].count;
    double complex *dense = arena_alloc((size_t)count, sizeof *dense);
    operand_visit(array, NULL, dense);
    grid_sum(array->grid, dense, count);
    return dense;
}

bool array_surroundings_are_intact(const struct array *array)
{
    int first[2];
    int end[2];
    for (int dimension = 0; dimension < 2; dimension++) {
        const struct array_axis *axis = &array->axis[dimension];
        first[dimension] = owned_below(array, dimension, axis->start);
        end[dimension] = owned_below(array, dimension, axis->start + axis->count);
    }
    for (int col = 0; col < array->local_cols; col++) {
        for (int row = 0; row < array->ld; row++) {
            bool inside = row >= first[0] && row < end[0] && col >= first[1] && col < end[1];
            size_t index = (size_t)row + (size_t)col * (size_t)array->ld;
            if (!inside && !isnan(creal(element_get(array->type, array->data, index))))
                return false;
        }
    }
    return true;
}

unsigned long array_digest(const struct array *array, unsigned long digest)
{
    size_t bytes = (size_t)array->ld * (size_t)array->local_cols * element_bytes(array->type);
    for (size_t i = 0; i < bytes; i++)
        digest = digest * 1000003 + ((const unsigned char *)array->data)[i];
    return digest;
}

void grid_sum(const struct blacs_grid *grid, double complex *values, int count)
{
    Czgsum2d(grid->context, "A", " ", count, 1, values, count, -1, -1);
}
