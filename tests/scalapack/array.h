/* Block-cyclic arrays for tests, with index arithmetic that is independent of blasmux's. */
#pragma once

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct blacs_grid {
    int context;
    int size[2], own[2]; /* rows, then columns */
    uint64_t seed;       /* for the trials on this grid */
};

/* How an array is distributed along one dimension. */
struct array_axis {
    int length, first_block, block, source;
    int start, count; /* of the operand, from 0 */
};

struct array {
    const struct blacs_grid *grid;
    char type; /* s, d, c or z */
    struct array_axis axis[2];
    int start[2]; /* IA and JA */
    int descriptor[11];
    int ld, local_cols;
    void *data;
};

/* A random number from `low` to `high`, inclusive. Ranks with the same seed get the same series. */
void random_seed(uint64_t seed);
int random_between(int low, int high);

/* Zeroed memory, which lasts until arena_free. */
void *arena_alloc(size_t count, size_t bytes);
void arena_free(void);

size_t element_bytes(char type);
double complex element_get(char type, const void *data, size_t index);
void element_set(char type, void *data, size_t index, double complex value);

/* The local index of a global one on this rank, or -1. */
int array_local(const struct array *array, int dimension, int index);

/* Makes the descriptor and the local array, which is all NaN, from array->axis. */
void array_allocate(struct array *array, int padding, bool extended);

/* Whether every rank owns some of the operand. */
bool array_spans(const struct array *array);

/* Copy the operand from and to a dense column-major matrix, which is the same on all ranks. */
void array_fill(struct array *array, const double complex *dense);
double complex *array_collect(const struct array *array);

/* Whether every element outside the operand is still NaN. */
bool array_surroundings_are_intact(const struct array *array);

/* Continues the hash `digest` over the local array. */
unsigned long array_digest(const struct array *array, unsigned long digest);

/* An in-place all-reduce that sums over the grid. */
void grid_sum(const struct blacs_grid *grid, double complex *values, int count);
