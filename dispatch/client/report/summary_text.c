/* Times in the short form are parts of the run by the clock, and no moment is in two of them. */
#include "client/report/summary_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/sizes.h"
#include "client/report/advice.h"

enum { MOST_LINES = 6, LEAST_NAME_WIDTH = 9 };
#define LEAST_LINE_PERCENT 0.5

/* The rows of one routine that went the same way. */
struct line {
    struct summary_row sum; /* with the least of their sizes */
    int64_t largest_size;
};

static const char *plural(double count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static const char *subject_of(const struct summary *summary)
{
    return summary->is_block ? "block" : "run";
}

static void part_print(const struct summary *summary, double clock_ns, FILE *out)
{
    char time[QUANTITY_TEXT_BYTES];
    fprintf(out, "%10s %4.0f%%  in ", format_elapsed(clock_ns, time),
            summary_percent(summary, clock_ns));
}

static void split_print(const struct summary *summary, FILE *out)
{
    static const char *const places[PART_COUNT] = {"on the GPU", "on the CPU",
                                                   "to heavy routines that are not taken"};
    char time[QUANTITY_TEXT_BYTES];
    fprintf(out, "blasmux: the %s took %s", subject_of(summary),
            format_elapsed(summary->run_ns, time));
    fputs(summary->tf32 ? ", with TF32 allowed" : "", out);
    if (summary->processes > 1)
        fprintf(out, ". On average, its %" PRId64 " processes spent", summary->processes);
    fputc('\n', out);
    double rest_ns = summary->run_ns;
    bool has_untaken = summary_calls(summary, PART_NOT_TAKEN) > 0;
    for (enum summary_part part = 0; part < (has_untaken ? PART_COUNT : PART_NOT_TAKEN); part++) {
        double ns = summary_clock_ns(summary, summary_own_ns(summary, part));
        double calls = summary_calls(summary, part);
        part_print(summary, ns, out);
        fprintf(out, "%.0f call%s %s\n", calls, plural(calls, "s"), places[part]);
        rest_ns -= ns;
    }
    part_print(summary, greater(rest_ns, 0), out);
    fprintf(out, "everything else: the program's own work, and %sroutines that are not taken\n",
            has_untaken ? "other " : "");
}

static void notes_print(const struct summary *summary, FILE *out)
{
    double offloadable_ns = summary_clock_ns(summary, summary_offloadable_ns(summary));
    if (summary_calls(summary, PART_GPU) == 0)
        fprintf(out, "Calls of size %d and up that had no GPU to go to took %.0f%% of the %s.\n",
                SUMMARY_LARGE_SIZE, summary_percent(summary, offloadable_ns), subject_of(summary));
    if (summary->unfinished)
        fprintf(
            out,
            "%" PRId64
            " process%s had not exited normally, and %s timed up to the last call that ended.\n",
            summary->unfinished, plural((double)summary->unfinished, "es"),
            summary->unfinished == 1 ? "is" : "are");
}

static bool rows_are_alike(const struct summary_row *a, const struct summary_row *b)
{
    return a->reason == b->reason && a->on_gpu == b->on_gpu && strcmp(a->routine, b->routine) == 0;
}

/* Rows come in order of size. Returns the number of lines. */
static int lines_gather(const struct summary *summary, struct line *lines)
{
    int count = 0;
    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++) {
        struct line *line = lines;
        while (line < lines + count && !rows_are_alike(&line->sum, row))
            line++;
        if (line == lines + count)
            lines[count++].sum = *row;
        else
            summary_row_add(&line->sum, row);
        line->largest_size = 2 * row->size - 1;
    }
    return count;
}

static int line_compare(const void *one, const void *other)
{
    const struct line *a = one;
    const struct line *b = other;
    return (a->sum.own_ns < b->sum.own_ns) - (a->sum.own_ns > b->sum.own_ns);
}

/* The flops of a routine that is not taken are not counted. */
static const char *rate_format(const struct summary_row *row, char text[QUANTITY_TEXT_BYTES])
{
    snprintf(text, QUANTITY_TEXT_BYTES, "%.1f", row->ns > 0 ? row->flops / row->ns : 0);
    return row->is_untaken ? "-" : text;
}

static void line_print(const struct summary *summary, const struct line *line, int name_width,
                       FILE *out)
{
    const struct summary_row *sum = &line->sum;
    double ns = summary_clock_ns(summary, sum->own_ns);
    char time[QUANTITY_TEXT_BYTES];
    char rate[QUANTITY_TEXT_BYTES];
    char sizes[48];
    snprintf(sizes, sizeof sizes, "%" PRId64 "-%" PRId64, sum->size, line->largest_size);
    fprintf(out, "%-*s %10s %4.0f%%  %-11s %10.0f %9s  %s%s%s\n", name_width, sum->routine,
            format_elapsed(ns, time), summary_percent(summary, ns), sizes, sum->calls,
            rate_format(sum, rate), summary_row_place(sum), *summary_row_reason(sum) ? ": " : "",
            summary_row_reason(sum));
}

static int name_width_with(int width, const struct summary_row *row)
{
    return (int)max64(width, (int64_t)strlen(row->routine));
}

static void lines_print(const struct summary *summary, FILE *out)
{
    struct line *lines = calloc((size_t)summary->row_count + 1, sizeof *lines);
    if (!lines)
        return;
    int count = lines_gather(summary, lines);
    qsort(lines, (size_t)count, sizeof *lines, line_compare);
    int shown = 0;
    int name_width = LEAST_NAME_WIDTH;
    for (; shown < min64(count, MOST_LINES); shown++) {
        double ns = summary_clock_ns(summary, lines[shown].sum.own_ns);
        if (shown && summary_percent(summary, ns) < LEAST_LINE_PERCENT)
            break;
        name_width = name_width_with(name_width, &lines[shown].sum);
    }
    fprintf(out, "\n%-*s %10s %5s  %-11s %10s %9s  %s\n", name_width, "routine", "time", "share",
            "sizes", "calls", "GFLOP/s", "where");
    for (int i = 0; i < shown; i++)
        line_print(summary, &lines[i], name_width, out);
    if (shown < count)
        fprintf(out, "%d more with --full\n", count - shown);
    free(lines);
}

static void rows_print(const struct summary *summary, FILE *out)
{
    int name_width = LEAST_NAME_WIDTH;
    for (int i = 0; i < summary->row_count; i++)
        name_width = name_width_with(name_width, &summary->rows[i]);
    fprintf(out, "\n%-*s %6s  %-5s %-13s %10s %10s %12s %10s %11s\n", name_width, "routine", "size",
            "where", "why", "calls", "time", "GFLOP", "GFLOP/s", "data");
    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++) {
        char time[QUANTITY_TEXT_BYTES];
        char data[QUANTITY_TEXT_BYTES];
        char rate[QUANTITY_TEXT_BYTES];
        fprintf(out, "%-*s %5" PRId64 "+  %-5s %-13s %10.0f %10s", name_width, row->routine,
                row->size, summary_row_place(row), summary_row_reason(row), row->calls,
                format_elapsed(row->ns, time));
        if (!row->is_untaken)
            fprintf(out, " %12.2f %10s %11s", row->flops / 1e9, rate_format(row, rate),
                    format_bytes((int64_t)lesser(row->bytes, 0x1p62), data));
        fputc('\n', out);
    }
}

static void reasons_print(const struct summary *summary, FILE *out)
{
    const char *heading = "\nWhy the CPU:\n";
    for (enum reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++) {
        const struct reason_text *why = &reason_texts[reason];
        double calls = summary_reason_calls(summary, reason);
        if (calls == 0)
            continue;
        char text[ADVICE_BYTES];
        const char *remedy = advice_remedy(summary, reason, text);
        fprintf(out, "%s  %-13s %.0f: %s.\n", heading, why->name, calls, why->meaning);
        if (*remedy)
            fprintf(out, "  %-13s To change it, %s.\n", "", remedy);
        heading = "";
    }
    double untaken = summary_calls(summary, PART_NOT_TAKEN);
    if (untaken > 0)
        fprintf(out,
                "%s  %-13s %.0f: the routine is never offloaded, and only its large calls are "
                "counted.\n",
                heading, SUMMARY_NOT_TAKEN, untaken);
}

void summary_print(const struct summary *summary, bool full, FILE *out)
{
    split_print(summary, out);
    notes_print(summary, out);
    if (full) {
        rows_print(summary, out);
        reasons_print(summary, out);
    } else {
        lines_print(summary, out);
    }
    advice_print(summary, out);
}
