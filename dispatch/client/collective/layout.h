/* The arithmetic of block-cyclic matrices. All indexes count from 0. */
#pragma once

#include "client/collective/grid.h"
#include "routines/operands.h"

/* How the rows, or the columns, of a global array are distributed. An operand is a submatrix of
 * that array. */
struct axis {
    /* In elements: the global array, block 0, and each later block. */
    int64_t length, first_block, block;
    /* The process row or column that has block 0, and how many there are. With processes = 1 the
     * axis is replicated: every rank has all of it. */
    int64_t source, processes;
    /* The operand's first global index: IA - 1 or JA - 1. */
    int64_t start;
};

struct distributed {
    char *data; /* the local array; may be NULL on a rank that owns nothing */
    int64_t ld;
    struct axis rows, cols;
};

/* A range of indexes that is contiguous both in the local array and in the operand. */
struct axis_segment {
    int64_t index; /* of its first element, counted from the operand's start */
    int64_t length;
};

/* The number of the block that holds a global index. */
int64_t axis_block_of(const struct axis *axis, int64_t index);

/* How many of the global indexes below `index` the process owns, like ScaLAPACK's numroc. */
int64_t axis_owned(const struct axis *axis, int64_t process, int64_t index);

/* The longest segment that starts at index `local` of the process's array. It may pass the
 * operand's end. */
struct axis_segment axis_segment_at(const struct axis *axis, int64_t process, int64_t local);

/* The part of a rank's local array that belongs to an operand, in local indexes. */
struct block layout_local_block(const struct distributed *matrix, const struct shape *shape,
                                struct position rank);

/* The layout of an array of which every rank has a whole copy. */
struct distributed layout_replicated(void *data, int64_t rows, int64_t cols);

/* Whether `ld` is large enough for the rank's local rows. This is the only check of a layout whose
 * result can differ between ranks. */
bool layout_ld_is_valid(const struct distributed *matrix, struct position rank);
