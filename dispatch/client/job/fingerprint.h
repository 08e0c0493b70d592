/* A hash of a call: its arguments, without addresses or leading dimensions, and a fixed sample of
 * its input elements. Equal calls have equal fingerprints. Unequal ones may too, and then merely
 * share a route. */
#pragma once

#include "routines/operands.h"

/* How many elements are sampled from each input. */
enum { FINGERPRINT_SAMPLES = 24 };

uint64_t fingerprint_of(const struct call *call);

/* The rest lets a pooled call, whose elements are spread over the ranks, take its own samples. */

struct sample {
    int64_t row, col;
};

/* Returns the position of sample `number` in a matrix that is not empty. */
struct sample fingerprint_sample(int number, int64_t rows, int64_t cols);

/* Returns the fingerprint with `element`, the operand's element at `place`, mixed in. What the
 * routine may not read is left out: the other triangle, or a Hermitian diagonal's imaginary
 * part. */
uint64_t fingerprint_add(uint64_t fingerprint, const struct shape *shape, struct sample place,
                         const char *element);
