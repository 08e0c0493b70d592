/* A copy of one vector to another, either of which may have gaps between its elements. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct strided_copy {
    const char *from; /* both at the element that is copied first */
    char *to;
    int64_t from_step_bytes, to_step_bytes; /* may be negative */
    int64_t count;
    int64_t element_bytes; /* 4, 8 or 16 */
};

/* The bytes that pass through the cache: up to a whole cache line for each element. */
int64_t strided_traffic_bytes(const struct strided_copy *copy);

/* Whether any order of copying gives the same result: no two elements go to one place, and the
 * vectors lie apart. */
bool strided_is_divisible(const struct strided_copy *copy);

/* Copies one of so many equal parts. */
void strided_copy_part(const struct strided_copy *copy, int part, int parts);
