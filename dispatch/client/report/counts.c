/* Converts a process's counts to a summary. */
#include "client/report/counts.h"

#include <string.h>

#include "base/sizes.h"

static bool row_summarise(const struct counts_row *row, bool has_no_gpu, struct summary *summary)
{
    if (!row->calls)
        return true;
    struct summary_row sum = {.size = row->size,
                              .on_gpu = row->on_gpu,
                              .calls = (double)row->calls,
                              .ns = (double)row->ns,
                              .flops = row->flops,
                              .bytes = row->bytes,
                              .own_ns = (double)row->own_ns,
                              .reason_ns = (double)row->reason_ns,
                              .largest = largest_read(&row->largest)};
    char reason[COUNTS_NAME_BYTES] = "";
    memcpy(reason, row->reason, sizeof reason - 1);
    memcpy(sum.routine, row->routine, sizeof sum.routine - 1);
    if (!summary_row_set_reason(&sum, reason))
        return false;
    /* A process's first calls stay on the CPU as REASON_STARTING before it is known whether there
     * is a GPU. If there turned out to be none, that was their true reason. */
    if (sum.reason == REASON_STARTING && has_no_gpu)
        sum.reason = REASON_NO_DEVICE;
    return summary_add(summary, &sum);
}

bool counts_summarise(const struct counts *counts, struct summary *summary)
{
    *summary = (struct summary){.processes = 1,
                                .wall_ns = (double)counts->wall_ns,
                                .start_ns = (double)counts->start_ns,
                                .tf32 = counts->tf32,
                                .has_scalapack = counts->has_scalapack,
                                .can_pool = counts->can_pool,
                                .gpu_found = counts->gpu == GPU_FOUND};
    summary->run_ns = summary->spanned_ns = summary->wall_ns;
    int64_t end = min64(counts->row_count, COUNTS_ROWS);
    for (int64_t i = 0; i < end; i++)
        if (!row_summarise(&counts->rows[i], counts->gpu == GPU_ABSENT, summary))
            return false;
    return true;
}
