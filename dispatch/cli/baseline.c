/* Subtracts each process's counts at the start of a block from those at its end. Processes are
 * matched by report_identity, which is the same in a process's counts file and in its JSON report.
 */
#include "cli/baseline.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "cli/commands.h"
#include "client/report/timer.h"

struct process_baseline {
    char *identity;
    struct summary summary;
};

static int earlier_compare(const void *one, const void *other)
{
    return strcmp(((const struct process_baseline *)one)->identity,
                  ((const struct process_baseline *)other)->identity);
}

void baseline_add(struct baseline *baseline, const struct report *report)
{
    struct process_baseline *earlier = allocated(calloc(1, sizeof *earlier));
    earlier->identity = report_identity(report);
    allocated(summary_merge(&earlier->summary, &report->summary) ? earlier : NULL);
    allocated(tsearch(earlier, &baseline->processes, earlier_compare));
}

/* A row's largest call is the block's own if it is larger than at the block's start. Otherwise it
 * stands for the block only if the block repeats the earlier calls, as their mean flops show.
 * The rows of routines that are not taken count no flops, and so cannot show that. */
static bool largest_is_of_block(const struct summary_row *row, const struct summary_row *old)
{
    double expected_flops = old->calls > 0 ? old->flops / old->calls * row->calls : 0;
    return row->largest.work > old->largest.work ||
           (row->flops > 0 && __builtin_fabs(row->flops - expected_flops) <= 1e-6 * row->flops);
}

static void row_subtract(struct summary_row *row, const struct summary_row *old)
{
    if (!largest_is_of_block(row, old))
        row->largest = (struct largest_call){0};
    row->calls -= old->calls;
    row->ns = greater(row->ns - old->ns, 0);
    row->flops = greater(row->flops - old->flops, 0);
    row->bytes = greater(row->bytes - old->bytes, 0);
    row->own_ns = greater(row->own_ns - old->own_ns, 0);
    row->reason_ns = greater(row->reason_ns - old->reason_ns, 0);
}

static void rows_subtract(struct summary *summary, const struct summary *earlier)
{
    for (int i = 0; i < earlier->row_count; i++) {
        struct summary_row old = earlier->rows[i];
        struct summary_row *row = summary_find(summary, &old);
        /* counts.c turns REASON_STARTING into REASON_NO_DEVICE once it is known that there is no
         * GPU. */
        if (!row && old.reason == REASON_STARTING) {
            old.reason = REASON_NO_DEVICE;
            row = summary_find(summary, &old);
        }
        if (row)
            row_subtract(row, &old);
    }
    int kept = 0;
    for (int i = 0; i < summary->row_count; i++)
        if (summary->rows[i].calls > 0)
            summary->rows[kept++] = summary->rows[i];
    summary->row_count = kept;
}

bool baseline_subtract(const struct baseline *baseline, struct report *report)
{
    struct summary *summary = &report->summary;
    struct process_baseline sought = {report_identity(report)};
    struct process_baseline *const *found = tfind(&sought, &baseline->processes, earlier_compare);
    free(sought.identity);
    if (found)
        rows_subtract(summary, &(*found)->summary);
    double before_ns =
        greater((double)timer_calendar_ns(baseline->start_ns) - summary->start_ns, 0);
    summary->start_ns += before_ns;
    summary->wall_ns = greater(summary->wall_ns - before_ns, 0);
    /* A block's summary is not to warn of processes that still run, or of ranks with no report. */
    summary->unfinished = 0;
    report->rank = -1;
    return summary->row_count > 0;
}

static void earlier_free(void *node)
{
    struct process_baseline *earlier = node;
    free(earlier->identity);
    free(earlier->summary.rows);
    free(earlier);
}

void baseline_free(struct baseline *baseline)
{
    tdestroy(baseline->processes, earlier_free);
}
