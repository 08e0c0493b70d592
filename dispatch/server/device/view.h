/* A view is a matrix on the device, with its type and dimensions. It does not own its memory. */
#pragma once

#include "server/device/sequence.h"

struct view {
    enum type type;
    int64_t rows, cols;
    struct matrix matrix;
};

struct view view_of(const struct call *call, enum operand operand);
/* Allocates an uninitialised matrix in the sequence's workspace. */
struct view view_make(struct sequence *sequence, enum type type, int64_t rows, int64_t cols);
/* A submatrix. */
struct view view_part(struct view whole, struct block block);

/* The first rows, or the first columns, of a view. */
struct view view_top(struct view whole, int64_t rows);
struct view view_left(struct view whole, int64_t cols);

/* The diagonal, as one row with a stride of ld + 1. */
struct view view_diagonal(struct view view);
