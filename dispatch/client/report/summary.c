/* Merges rows, and adds them up. */
#include "client/report/summary.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

bool summary_row_set_reason(struct summary_row *row, const char *name)
{
    row->is_untaken = strcmp(name, SUMMARY_NOT_TAKEN) == 0;
    for (row->reason = REASON_COUNT - 1; row->reason > REASON_NONE; row->reason--)
        if (strcmp(name, reason_rows[row->reason].name) == 0)
            return true;
    return !*name || row->is_untaken;
}

const char *summary_row_reason(const struct summary_row *row)
{
    return row->is_untaken ? SUMMARY_NOT_TAKEN : row->reason ? reason_rows[row->reason].name : "";
}

static int64_t row_compare(const struct summary_row *a, const struct summary_row *b)
{
    int by_name = strcmp(a->routine, b->routine);
    if (by_name || a->size != b->size)
        return by_name ? by_name : a->size - b->size;
    return a->reason != b->reason ? (int)a->reason - (int)b->reason : b->on_gpu - a->on_gpu;
}

void summary_row_add(struct summary_row *sum, const struct summary_row *row)
{
    sum->calls += row->calls;
    sum->ns += row->ns;
    sum->flops += row->flops;
    sum->bytes += row->bytes;
    sum->own_ns += row->own_ns;
    sum->reason_ns += row->reason_ns;
    if (row->largest.work > sum->largest.work)
        sum->largest = row->largest;
}

/* The index at which the row is, or would be inserted. */
static int row_place(const struct summary *summary, const struct summary_row *row)
{
    int at = 0;
    while (at < summary->row_count && row_compare(&summary->rows[at], row) < 0)
        at++;
    return at;
}

struct summary_row *summary_find(const struct summary *summary, const struct summary_row *row)
{
    int at = row_place(summary, row);
    return at < summary->row_count && row_compare(&summary->rows[at], row) == 0 ? &summary->rows[at]
                                                                                : NULL;
}

bool summary_add(struct summary *summary, const struct summary_row *row)
{
    struct summary_row *sum = summary_find(summary, row);
    if (sum) {
        summary_row_add(sum, row);
        return true;
    }
    int at = row_place(summary, row);
    struct summary_row *rows =
        reallocarray(summary->rows, (size_t)summary->row_count + 1, sizeof *rows);
    if (!rows)
        return false;
    memmove(rows + at + 1, rows + at, (size_t)(summary->row_count++ - at) * sizeof *rows);
    rows[at] = *row;
    summary->rows = rows;
    return true;
}

bool summary_merge(struct summary *summary, const struct summary *other)
{
    summary->processes += other->processes;
    summary->unfinished += other->unfinished;
    summary->wall_ns += other->wall_ns;
    summary->tf32 |= other->tf32;
    summary->can_pool |= other->can_pool;
    summary->gpu_found |= other->gpu_found || summary_calls(other, PART_GPU) > 0;
    summary->has_scalapack |= other->has_scalapack;
    for (int i = 0; i < other->row_count; i++)
        if (!summary_add(summary, &other->rows[i]))
            return false;
    return true;
}

double summary_calls(const struct summary *summary, enum summary_part part)
{
    double calls = 0;
    for (int i = 0; i < summary->row_count; i++)
        calls += summary_row_part(&summary->rows[i]) == part ? summary->rows[i].calls : 0;
    return calls;
}

double summary_reason_calls(const struct summary *summary, enum reason reason)
{
    double calls = 0;
    for (int i = 0; i < summary->row_count; i++)
        calls += summary->rows[i].reason == reason ? summary->rows[i].calls : 0;
    return calls;
}

double summary_offloadable_ns(const struct summary *summary)
{
    double ns = 0;
    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++)
        if (!row->on_gpu && row->size >= SUMMARY_LARGE_SIZE && reason_rows[row->reason].lacks_gpu)
            ns += row->reason_ns;
    return ns;
}

const char *summary_row_place(const struct summary_row *row)
{
    return !row->on_gpu ? "cpu" : row->reason ? "both" : "gpu";
}

double summary_own_ns(const struct summary *summary, enum summary_part part)
{
    double ns = 0;
    for (int i = 0; i < summary->row_count; i++)
        ns += summary_row_part(&summary->rows[i]) == part ? summary->rows[i].own_ns : 0;
    return ns;
}

double summary_clock_ns(const struct summary *summary, double summed_ns)
{
    return summary->wall_ns > 0 ? lesser(summed_ns / summary->wall_ns, 1) * summary->spanned_ns : 0;
}

double summary_percent(const struct summary *summary, double clock_ns)
{
    return summary->run_ns > 0 ? 100 * clock_ns / summary->run_ns : 0;
}
