/* Percentiles of measured times. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

static inline int times_compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Returns the percentile in seconds. Sorts `times_ns` in place. */
static inline double times_percentile(int64_t *times_ns, size_t count, size_t percent)
{
    qsort(times_ns, count, sizeof *times_ns, times_compare);
    size_t place = count * percent / 100;
    return (double)times_ns[place] / 1e9;
}
