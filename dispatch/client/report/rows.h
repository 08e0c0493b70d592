/* Finds the row in which this process counts a call, and makes it the first time, without a lock.
 */
#pragma once

#include "base/sizes.h"
#include "client/report/counts.h"
#include "routines/untaken.h"

/* A row's size is 2 to a power below this. */
enum { ROW_SIZES = 18 };

/* A call's multiply-adds, or 0 if a size is negative. */
double rows_work(const struct call *call);

/* The power of 2 that is the row's size, for so many multiply-adds. A product that a negative size
 * has wrapped around counts as huge. */
static inline int rows_power_of(uint64_t multiply_adds)
{
    return log2_floor((int64_t)(multiply_adds & INT64_MAX)) / 3;
}

/* The same for a call. */
int rows_size_power(const struct call *call);

struct counts_row *rows_find(const struct call *call, enum reason reason, bool on_gpu);

/* A new row for calls on the CPU, which only one thread will write. NULL if there are too many. */
struct counts_row *rows_make_own(const struct call *call, enum reason reason);

/* For ScaLAPACK's calls, which are few enough for a search. */
struct counts_row *rows_find_named(const char *name, int power, enum reason reason);

/* Such rows go by the order of a square matrix with so many elements, and not by size. */
struct counts_row *rows_find_untaken(enum untaken routine, enum type type, uint64_t elements);

/* The child starts with no rows. */
void rows_forked(void);
