/* A matrix on the device that knows its type and size. */
#pragma once

#include "server/device/sequence.h"

struct view {
    enum type type;
    int64_t rows, cols;
    struct matrix matrix;
};

struct view view_of(const struct call *call, enum operand operand);
struct view view_make(struct sequence *sequence, enum type type, int64_t rows, int64_t cols);
struct view view_part(struct view whole, struct block block);

/* Its first rows, or its first columns. */
struct view view_top(struct view whole, int64_t rows);
struct view view_left(struct view whole, int64_t cols);

/* As one row. */
struct view view_diagonal(struct view view);
