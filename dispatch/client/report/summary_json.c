/* Prints a summary as JSON. All numbers are whole, so that no locale can change them. */
#include "client/report/summary_json.h"

#include <inttypes.h>

#include "base/sizes.h"

static void totals_print(const struct summary *summary, FILE *out)
{
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"gpu_calls", summary_calls(summary, PART_GPU)},
        {"cpu_calls", summary_calls(summary, PART_CPU)},
        {"processes", (double)summary->processes},
        {"unfinished", (double)summary->unfinished},
        {"wall_ns", summary->wall_ns},
        {"offloadable_ns", summary_offloadable_ns(summary)},
        {"run_ns", summary->run_ns},
        {"run_gpu_ns", summary_clock_ns(summary, summary_own_ns(summary, PART_GPU))},
        {"run_cpu_ns", summary_clock_ns(summary, summary_own_ns(summary, PART_CPU))},
        {"run_not_taken_ns", summary_clock_ns(summary, summary_own_ns(summary, PART_NOT_TAKEN))}};
    const struct {
        const char *key;
        bool value;
    } truths[] = {{"tf32", summary->tf32},
                  {"scalapack", summary->has_scalapack},
                  {"can_pool", summary->can_pool},
                  {"gpu_found", summary->gpu_found}};
    for (int i = 0; i < LENGTH(numbers); i++)
        fprintf(out, "  \"%s\": %.0f,\n", numbers[i].key, numbers[i].value);
    for (int i = 0; i < LENGTH(truths); i++)
        fprintf(out, "  \"%s\": %s,\n", truths[i].key, truths[i].value ? "true" : "false");
}

static void largest_print(const struct largest_call *largest, FILE *out)
{
    fputs("\"dimensions\": [", out);
    for (int i = 0; i < MAX_DIMENSIONS && largest->dimensions[i]; i++)
        fprintf(out, "%s%" PRId64, i ? ", " : "", largest->dimensions[i]);
    fprintf(out, "], \"right_hand_sides\": %" PRId64 ", \"largest_work\": %.0f",
            largest->right_hand_sides, largest->work);
}

/* The rows of routines that are not taken have a list of their own, so that those of "routines"
 * still add up to gpu_calls and cpu_calls. */
static void rows_print(const struct summary *summary, bool untaken, FILE *out)
{
    const char *comma = "";
    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++) {
        if (row->is_untaken != untaken)
            continue;
        fprintf(out,
                "%s\n    {\"routine\": \"%s\", \"%s\": %" PRId64
                ", \"where\": \"%s\", \"reason\": \"%s\", "
                "\"calls\": %.0f, \"ns\": %.0f, \"flops\": %.0f, \"bytes\": %.0f, "
                "\"own_ns\": %.0f, \"reason_ns\": %.0f, ",
                comma, row->routine, untaken ? "order" : "size", row->size, summary_row_place(row),
                summary_row_reason(row), row->calls, row->ns, row->flops, row->bytes, row->own_ns,
                row->reason_ns);
        largest_print(&row->largest, out);
        fputc('}', out);
        comma = ",";
    }
}

void summary_print_json(const struct summary *summary, FILE *out)
{
    totals_print(summary, out);
    fputs("  \"reasons\": {", out);
    const char *comma = "";
    for (enum reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++) {
        double calls = summary_reason_calls(summary, reason);
        if (calls > 0) {
            fprintf(out, "%s\"%s\": %.0f", comma, reason_rows[reason].name, calls);
            comma = ", ";
        }
    }
    fputs("},\n  \"routines\": [", out);
    rows_print(summary, false, out);
    fputs("\n  ],\n  \"" SUMMARY_NOT_TAKEN "\": [", out);
    rows_print(summary, true, out);
    fputs("\n  ]\n", out);
}
