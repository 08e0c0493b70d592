/* The matrices of test problems: their allocation, elements and checks. problem.h declares
 * these. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/problem.h"

unsigned random_below(unsigned *seed, unsigned bound)
{
    return (unsigned)rand_r(seed) % bound;
}

void (*reference_find(const char *name))(void)
{
    void (*function)(void) = NULL;
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    *(void **)&function = library ? dlsym(library, name) : NULL;
    return function;
}

static size_t element_bytes(const struct array *array)
{
    return array->type == 's' ? 4 : array->type == 'z' ? 16 : 8;
}

static size_t element_offset(const struct array *array, int row, int col)
{
    int64_t index = array->row_major ? row * array->ld + col : row + col * array->ld;
    return (size_t)index * element_bytes(array);
}

bool array_holds(const struct array *array, int row, int col)
{
    if (row == col)
        return !array->unit;
    return !array->part || (array->part == 'L') == (row > col);
}

double complex array_get(const struct array *array, const char *data, int row, int col)
{
    const void *at = data + element_offset(array, row, col);
    switch (array->type) {
    case 's':
        return *(const float *)at;
    case 'd':
        return *(const double *)at;
    case 'c':
        return *(const float complex *)at;
    default:
        return *(const double complex *)at;
    }
}

void array_set(const struct array *array, char *data, int row, int col, double complex value)
{
    void *at = data + element_offset(array, row, col);
    if (array->type == 's')
        *(float *)at = (float)creal(value);
    else if (array->type == 'd')
        *(double *)at = creal(value);
    else if (array->type == 'c')
        *(float complex *)at = (float complex)value;
    else
        *(double complex *)at = value;
}

static size_t whole_pages(size_t bytes)
{
    size_t page = (size_t)getpagesize();
    return (bytes + page - 1) / page * page;
}

/* Returns memory that ends at an inaccessible page, so that an overrun faults. */
static char *guarded_allocate(size_t bytes)
{
    char *base = mmap(NULL, whole_pages(bytes) + whole_pages(1), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED || mprotect(base + whole_pages(bytes), whole_pages(1), PROT_NONE) != 0)
        return NULL;
    return base + whole_pages(bytes) - bytes;
}

void array_make(struct array *array, void *(*allocate)(size_t), unsigned *seed)
{
    bool empty = !array->rows || !array->cols;
    array->bytes = element_bytes(array) +
                   (empty ? 0 : element_offset(array, array->rows - 1, array->cols - 1));
    array->data = allocate ? allocate(array->bytes) : guarded_allocate(array->bytes);
    array->before = malloc(array->bytes);
    if (!array->data || !array->before) {
        perror("no memory for an operand");
        abort();
    }
    memset(array->data, 0xff, array->bytes);
    for (int col = 0; col < array->cols; col++) {
        for (int row = 0; row < array->rows; row++) {
            unsigned bits = (unsigned)rand_r(seed);
            if (array_holds(array, row, col))
                array_set(array, array->data, row, col,
                          (bits % 32749 + bits / 32749 % 32749 * (double complex)I) / 32749 -
                              (0.5 + 0.5 * (double complex)I));
        }
    }
}

void array_free(struct array *array)
{
    if (array->release)
        array->release(array->data);
    else if (array->data)
        munmap(array->data + array->bytes - whole_pages(array->bytes),
               whole_pages(array->bytes) + whole_pages(1));
    free(array->before);
}

bool array_surroundings_are_intact(const struct array *array)
{
    char *masked = malloc(array->bytes);
    if (!masked)
        abort();
    memcpy(masked, array->data, array->bytes);
    for (int col = 0; col < array->cols; col++) {
        for (int row = 0; row < array->rows; row++) {
            size_t at = element_offset(array, row, col);
            if (array_holds(array, row, col))
                memcpy(masked + at, array->before + at, element_bytes(array));
        }
    }
    bool intact = memcmp(masked, array->before, array->bytes) == 0;
    free(masked);
    return intact;
}
