/* Elements are moved as bytes, so every NaN keeps its bits and no floating-point flag is raised. */
#include "client/copy/strided.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

enum { CACHE_LINE_BYTES = 64 };

int64_t strided_traffic_bytes(const struct strided_copy *copy)
{
    return copy->count * (min64(labs(copy->from_step_bytes), CACHE_LINE_BYTES) +
                          min64(labs(copy->to_step_bytes), CACHE_LINE_BYTES));
}

struct address_range {
    uintptr_t start, end;
};

static struct address_range address_range_of(const struct strided_copy *copy, const char *first,
                                             int64_t step_bytes)
{
    uintptr_t span = (uintptr_t)labs(step_bytes) * (uintptr_t)(copy->count - 1);
    uintptr_t start = (uintptr_t)first - (step_bytes < 0 ? span : 0);
    return (struct address_range){start, start + span + (uintptr_t)copy->element_bytes};
}

bool strided_is_divisible(const struct strided_copy *copy)
{
    struct address_range from = address_range_of(copy, copy->from, copy->from_step_bytes);
    struct address_range to = address_range_of(copy, copy->to, copy->to_step_bytes);
    return copy->to_step_bytes != 0 && (from.end <= to.start || to.end <= from.start);
}

/* Inlined with a constant size, the memcpy is one load and one store. */
static inline void elements_copy(struct strided_copy copy, int64_t first, int64_t end, size_t bytes)
{
    for (int64_t i = first; i < end; i++)
        memcpy(copy.to + i * copy.to_step_bytes, copy.from + i * copy.from_step_bytes, bytes);
}

void strided_copy_part(const struct strided_copy *copy, int part, int parts)
{
    int64_t elements_per_part = divide_up(copy->count, parts);
    int64_t first = part * elements_per_part;
    int64_t end = min64(first + elements_per_part, copy->count);
    if (copy->element_bytes == 4)
        elements_copy(*copy, first, end, 4);
    else if (copy->element_bytes == 8)
        elements_copy(*copy, first, end, 8);
    else
        elements_copy(*copy, first, end, 16);
}
