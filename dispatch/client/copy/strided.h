/* A copy of one vector to another, either of which may have gaps between its elements. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct strided_copy {
    const char *from; /* `from` and `to` point at the first element to be copied */
    char *to;
    int64_t from_step_bytes, to_step_bytes; /* may be negative */
    int64_t count;
    int64_t element_bytes; /* 4, 8 or 16 */
};

/* Returns the bytes that pass through the cache: up to a cache line for each element of each
 * vector. */
int64_t strided_traffic_bytes(const struct strided_copy *copy);

/* Whether any order of copying gives the same result: no two elements go to one address, and the
 * vectors' address ranges do not overlap. */
bool strided_is_divisible(const struct strided_copy *copy);

/* Copies part number `part`, from 0, of `parts` equal parts. */
void strided_copy_part(const struct strided_copy *copy, int part, int parts);
