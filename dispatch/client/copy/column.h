/* The loops that touch matrix elements, a few columns at a time. They use AVX-512 or AVX2 if the
 * processor has it, and give the same bits whichever they use. */
#pragma once

#include "routines/call.h"

enum vectors { VECTORS_PLAIN, VECTORS_AVX2, VECTORS_AVX512 };

/* Returns the widest vectors that this processor has. */
enum vectors column_vectors(void);

enum { COLUMNS_AT_ONCE = 4 };

/* A group of up to COLUMNS_AT_ONCE adjacent columns of equal length. */
struct columns {
    char *to;
    const char *from;
    int64_t bytes;                /* of each column */
    int64_t to_pitch, from_pitch; /* bytes from one column to the next */
    int count;
    enum vectors vectors;
    bool single; /* single precision */
    /* If not NULL, another `count` columns follow in `from`. A write may then check that next group
     * for NaN and infinity as it goes, which costs less than a separate pass. If it does, it stores
     * here whether the group is finite. */
    bool *next_are_finite;
};

void columns_copy(const struct columns *columns);

/* Copies with non-temporal stores, which bypass the cache. Call column_fence before publishing the
 * bytes to another thread or process. */
void columns_stream(const struct columns *columns);
void column_fence(void);

/* to = beta * to + from. A complex type multiplies as BLAS does, also by a beta that happens to be
 * real: a NaN in one part of an element reaches the other. A beta of 1 multiplies nothing. */
void columns_update(const struct columns *columns, enum type type, struct scalar beta);

/* Whether `from` holds neither NaN nor infinity. It raises no floating-point exception. */
bool columns_are_finite(const struct columns *columns);

/* Returns the largest biased exponent among the real numbers at `from`. */
uint32_t column_exponent(const char *from, int64_t bytes, bool single);

/* The same, ignoring quiet NaNs. */
uint32_t column_exponent_of_numbers(const char *from, int64_t bytes, bool single);
