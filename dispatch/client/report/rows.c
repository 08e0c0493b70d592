/* Finds and makes rows. They are allocated in order of first use, so the counts file stays small.
 * Threads that race may each make a row for one kind of call, and the summary merges such rows. */
#include "client/report/rows.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "client/report/counts_file.h"
#include "routines/operations.h"

/* For each kind of call, its row's index + 1, or 0 if it has no row yet. The dimension of length 2
 * is on_gpu. */
static _Atomic uint16_t numbers[ROUTINE_COUNT][TYPE_COUNT][ROW_SIZES][2][REASON_COUNT];
static _Atomic uint16_t untaken_numbers[UNTAKEN_COUNT][TYPE_COUNT][ROW_SIZES];

static struct counts_row *row_at(int number)
{
    return &counts_file_get()->rows[number];
}

static int rows_in_use(void)
{
    return (int)min64(counts_file_get()->row_count, COUNTS_ROWS);
}

static const char *reason_name(enum reason reason)
{
    return reason ? reason_rows[reason].name : "";
}

/* Reserves `count` rows, labels the last, and returns its index. When the counts are full, their
 * last row is used again. */
static int row_make(const char *name, int power, const char *reason, bool on_gpu, int count)
{
    int number = (int)min64(counts_file_add_rows(count), COUNTS_ROWS - 1);
    struct counts_row *row = row_at(number);
    snprintf(row->routine, sizeof row->routine, "%s", name);
    snprintf(row->reason, sizeof row->reason, "%s", reason);
    row->size = 1 << power;
    row->on_gpu = on_gpu;
    return number;
}

double rows_multiply_adds(const struct call *call)
{
    return call->m < 0 || call->n < 0 || call->k < 0 ? 0 : call_multiply_adds(call);
}

int rows_size_power(const struct call *call)
{
    double multiply_adds = rows_multiply_adds(call);
    return multiply_adds < 0x1p51 ? rows_power_of((uint64_t)multiply_adds) : ROW_SIZES - 1;
}

static int row_make_for(const struct call *call, enum reason reason, bool on_gpu, int count)
{
    char name[ROUTINE_NAME_BYTES];
    routine_name(call->routine, call->type, name);
    return row_make(name, rows_size_power(call), reason_name(reason), on_gpu, count);
}

struct counts_row *rows_find(const struct call *call, enum reason reason, bool on_gpu)
{
    _Atomic uint16_t *known =
        &numbers[call->routine][call->type][rows_size_power(call)][on_gpu][reason];
    if (!*known)
        atomic_compare_exchange_strong(known, &(uint16_t){0},
                                       (uint16_t)(row_make_for(call, reason, on_gpu, 1) + 1));
    return row_at(*known - 1);
}

/* An unused row goes before the new one as padding, against false sharing with another thread's
 * row. */
struct counts_row *rows_make_own(const struct call *call, enum reason reason)
{
    if (rows_in_use() > COUNTS_ROWS / 2)
        return NULL;
    return row_at(row_make_for(call, reason, false, 2));
}

struct counts_row *rows_find_named(const char *name, int power, enum reason reason)
{
    for (int number = 0, end = rows_in_use(); number < end; number++) {
        struct counts_row *row = row_at(number);
        if (row->calls && row->size == 1 << power && strcmp(row->routine, name) == 0 &&
            strcmp(row->reason, reason_name(reason)) == 0)
            return row;
    }
    return row_at(row_make(name, power, reason_name(reason), !reason, 1));
}

struct counts_row *rows_find_untaken(enum untaken routine, enum type type, uint64_t elements)
{
    int power = (int)min64(log2_floor((int64_t)(elements & INT64_MAX)) / 2, ROW_SIZES - 1);
    _Atomic uint16_t *known = &untaken_numbers[routine][type][power];
    if (!*known) {
        char name[ROUTINE_NAME_BYTES];
        snprintf(name, sizeof name, "%c%s", "sdcz"[type], untaken_rows[routine].name);
        *known = (uint16_t)(row_make(name, power, SUMMARY_NOT_TAKEN, false, 1) + 1);
    }
    return row_at(*known - 1);
}

void rows_forked(void)
{
    if (!counts_file_is_open())
        return;
    memset((void *)numbers, 0, sizeof numbers);
    memset((void *)untaken_numbers, 0, sizeof untaken_numbers);
}
