/* A hash of a call: its arguments, without addresses or leading dimensions, and a fixed sample of
 * its input elements. Equal calls have equal fingerprints. Unequal ones may too, and then merely
 * share a route. */
#pragma once

#include "routines/operands.h"

/* From each input. */
enum { FINGERPRINT_SAMPLES = 24 };

uint64_t fingerprint_of(const struct call *call);

/* The rest is for a call whose elements lie elsewhere. */

struct sample {
    int64_t row, col;
};

/* Where the sample with this number lies in a matrix that is not empty. */
struct sample fingerprint_sample(int number, int64_t rows, int64_t cols);

/* Adds the operand's element at that place, unless it is one that the routine may not read. */
uint64_t fingerprint_add(uint64_t fingerprint, const struct shape *shape, struct sample place,
                         const char *element);
