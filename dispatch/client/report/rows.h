/* Finds the row in which this process counts a call, and makes it the first time. Finding takes no
 * lock. */
#pragma once

#include "base/sizes.h"
#include "client/report/counts.h"
#include "routines/untaken.h"

/* A row's size is 2^power, for a power from 0 to ROW_SIZES - 1. */
enum { ROW_SIZES = 18 };

/* A call's multiply-adds, or 0 if a dimension is negative. */
double rows_multiply_adds(const struct call *call);

/* The power for a call with so many multiply-adds: log2 of their cube root, rounded down. If a
 * negative dimension has made the count wrap around, it counts as huge. */
static inline int rows_power_of(uint64_t multiply_adds)
{
    return log2_floor((int64_t)(multiply_adds & INT64_MAX)) / 3;
}

/* The same for a call. */
int rows_size_power(const struct call *call);

struct counts_row *rows_find(const struct call *call, enum reason reason, bool on_gpu);

/* A new row for calls on the CPU, which only one thread will write. NULL if there are too many. */
struct counts_row *rows_make_own(const struct call *call, enum reason reason);

/* For the calls of ScaLAPACK, ELPA and COSMA, which are few enough for a linear search. */
struct counts_row *rows_find_named(const char *name, int power, enum reason reason);

/* Such rows go by the order of a square matrix with so many elements, and not by size. */
struct counts_row *rows_find_untaken(enum untaken routine, enum type type, uint64_t elements);

/* Call in a child of fork, which starts with no rows. */
void rows_forked(void);
