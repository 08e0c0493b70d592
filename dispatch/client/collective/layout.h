/* The arithmetic of block-cyclic matrices. All indexes count from 0. */
#pragma once

#include "client/collective/grid.h"
#include "routines/operands.h"

/* The rows or the columns of an array, and where an operand starts among them. */
struct axis {
    int64_t length, first_block, block;
    int64_t source, processes; /* with one process, every rank has all of it */
    int64_t start;
};

struct distributed {
    char *data; /* NULL is valid on a rank that owns nothing */
    int64_t ld;
    struct axis rows, cols;
};

/* Indexes that follow one another both locally and in the operand. */
struct axis_segment {
    int64_t index; /* in the operand */
    int64_t length;
};

/* The number of the block that holds one of the array's indexes. */
int64_t axis_block_of(const struct axis *axis, int64_t index);

/* How many of the array's indexes below this one the process has. */
int64_t axis_owned(const struct axis *axis, int64_t process, int64_t index);

/* The longest stretch from a local index on. It may pass the operand's end. */
struct axis_segment axis_segment_at(const struct axis *axis, int64_t process, int64_t local);

/* The local rows and columns that a rank has of an operand. */
struct block layout_local_block(const struct distributed *matrix, const struct shape *shape,
                                struct position rank);

/* An array that every rank has whole. */
struct distributed layout_replicated(void *data, int64_t rows, int64_t cols);

/* The one check that can differ between ranks. */
bool layout_ld_is_valid(const struct distributed *matrix, struct position rank);
