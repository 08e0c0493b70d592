/* Where calls ran and how long they took, for one process or for many. */
#pragma once

#include <string.h>

#include "client/report/largest_call.h"
#include "protocol/reason.h"
#include "routines/names.h"

/* From this size up, a good GPU beats a core for all but the thinnest shapes. */
enum { SUMMARY_LARGE_SIZE = 256 };

/* Advice on a routine that is not taken counts its rows from this order up. On smaller matrices,
 * the routine to call instead would stay on the CPU too. */
enum { SUMMARY_LARGE_ORDER = 256 };

/* The reason's text in the row of a routine that is timed but not taken. It is not in enum reason,
 * since such a call is never routed. */
#define SUMMARY_NOT_TAKEN "not_taken"

/* The parts into which the time in calls is split. */
enum summary_part { PART_GPU, PART_CPU, PART_NOT_TAKEN, PART_COUNT };

/* Calls of one routine and size that went the same way. */
struct summary_row {
    char routine[ROUTINE_NAME_BYTES];
    /* Both are rounded down to a power of two. A routine that is not taken has no size, since its
     * multiply-adds are not known. */
    union {
        int64_t size;  /* the edge of a cube with as many multiply-adds */
        int64_t order; /* if is_untaken: that of a square matrix with as many elements */
    };
    enum reason reason;
    bool on_gpu;     /* with a reason: the CPU finished it after a fault */
    bool is_untaken; /* then the row has no reason, flops or bytes */
    double calls, ns, flops, bytes;
    double own_ns;    /* ns, less the time charged to nested and concurrent calls: see timer.h */
    double reason_ns; /* the same among large calls with a like reason only; 0 for small ones */
    struct largest_call largest;
};

struct summary {
    int64_t processes;
    int64_t unfinished; /* processes that left only counts, and are timed up to their last call */
    double start_ns;    /* of one process, since 1970; else 0 */
    double wall_ns;     /* summed over the processes */
    double spanned_ns;  /* by the clock: the time during which at least one process ran */
    double run_ns;      /* spanned_ns, or more if blasmux run timed the whole job */
    bool is_block;      /* it covers a block of a program, and not a whole run */
    bool tf32;
    /* Whether some process had ScaLAPACK loaded, had our library for it, and found a GPU. */
    bool has_scalapack, can_pool, gpu_found;
    struct summary_row *rows;
    int row_count;
};

/* These set and get a row's reason by its name, which may be empty. The first returns false for an
 * unknown name. */
bool summary_row_set_reason(struct summary_row *row, const char *name);
const char *summary_row_reason(const struct summary_row *row);

static inline enum summary_part summary_row_part(const struct summary_row *row)
{
    return row->is_untaken ? PART_NOT_TAKEN : row->on_gpu ? PART_GPU : PART_CPU;
}

void summary_row_add(struct summary_row *sum, const struct summary_row *row);

/* The row of the same routine, size and route, or NULL. */
struct summary_row *summary_find(const struct summary *summary, const struct summary_row *row);

/* Merges the row in, keeping the rows sorted. Returns false if there is no memory. */
bool summary_add(struct summary *summary, const struct summary_row *row);

/* Adds `other` to the summary, except for start_ns, spanned_ns and run_ns. Returns false if there
 * is no memory. */
bool summary_merge(struct summary *summary, const struct summary *other);

double summary_calls(const struct summary *summary, enum summary_part part);
double summary_reason_calls(const struct summary *summary, enum reason reason);

/* Times summed over the processes: that of a part, and that of large calls that had no GPU to go
 * to. */
double summary_own_ns(const struct summary *summary, enum summary_part part);
double summary_offloadable_ns(const struct summary *summary);

/* Converts a time that is summed over the processes to time by the clock: the same share of
 * spanned_ns as it is of wall_ns. */
double summary_clock_ns(const struct summary *summary, double summed_ns);
/* A time by the clock as a share of run_ns. */
double summary_percent(const struct summary *summary, double clock_ns);

/* "gpu", "cpu" or "both". */
const char *summary_row_place(const struct summary_row *row);

/* Whether the row is of a distributed library. ScaLAPACK's names start with p, which is no type's
 * letter. ELPA's and COSMA's have an underscore after the library's name, and no plain name has
 * one. */
static inline bool summary_row_is_collective(const struct summary_row *row)
{
    return row->routine[0] == 'p' || strchr(row->routine, '_');
}
