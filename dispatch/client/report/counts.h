/* A process's counts, laid out so that they can lie in a file. Names are text, so the layout does
 * not depend on the tables of routines and reasons. Any thread adds to any field, without a lock.
 */
#pragma once

#include <stdatomic.h>

#include "client/report/summary.h"

/* Enough for every routine and size with a dozen reasons each. A process seldom has 200 rows. */
enum { COUNTS_ROWS = 32768, COUNTS_NAME_BYTES = 16 };

/* The fields are those of struct summary_row. gemm_gate.S knows the offsets of some. */
struct counts_row {
    char routine[ROUTINE_NAME_BYTES];
    char reason[COUNTS_NAME_BYTES]; /* empty if there is none */
    int32_t size;                   /* or the order, as in struct summary_row */
    int32_t on_gpu;
    _Atomic int64_t calls; /* 0 until the fields above are written */
    _Atomic int64_t ns, own_ns, reason_ns;
    _Atomic double flops, bytes;
    struct largest_record largest;
};

/* A counts file is as long as its rows need, rounded up to a multiple of this, but never longer
 * than struct counts. */
enum { COUNTS_PIECE_BYTES = 4096 };

#define COUNTS_MAGIC "blasmux counts3"
#define COUNTS_SUFFIX ".counts"

enum gpu_presence { GPU_NOT_SOUGHT, GPU_FOUND, GPU_ABSENT };

struct counts {
    char magic[COUNTS_NAME_BYTES];
    int64_t pid, rank, ranks;
    int64_t start_ns;        /* since 1970 */
    _Atomic int64_t wall_ns; /* from the process's start to the end of its last call */
    int32_t tf32, has_scalapack, can_pool;
    _Atomic int32_t gpu;       /* an enum gpu_presence */
    _Atomic int64_t row_count; /* exceeds the file's rows if the file could not grow */
    struct counts_row rows[COUNTS_ROWS];
};

_Static_assert(sizeof(struct counts) == 80 + 136 * COUNTS_ROWS,
               "another layout needs another magic");

/* Returns false for a bad row, or for want of memory. The caller frees the summary's rows. */
bool counts_summarise(const struct counts *counts, struct summary *summary);
