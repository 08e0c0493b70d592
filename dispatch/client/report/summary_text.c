/* Prints a summary as text. Times in the short form are parts of the run by the clock, and no
 * moment is in two of them. */
#include "client/report/summary_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/sizes.h"
#include "client/report/advice.h"

enum { MOST_LINES = 6, LEAST_NAME_WIDTH = 9, LARGEST_TEXT_BYTES = 96 };
#define LARGEST_HEADING "largest call"
#define LEAST_LINE_PERCENT 0.5

/* What the rows of a table need: the widths of the two columns that vary, in characters, and
 * whether a note must say what a size is. */
struct column_needs {
    int name_width, largest_width;
    bool shows_size;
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
    double other_ns = summary->run_ns;
    bool has_untaken = summary_calls(summary, PART_NOT_TAKEN) > 0;
    for (enum summary_part part = 0; part < (has_untaken ? PART_COUNT : PART_NOT_TAKEN); part++) {
        double ns = summary_clock_ns(summary, summary_own_ns(summary, part));
        double calls = summary_calls(summary, part);
        part_print(summary, ns, out);
        fprintf(out, "%.0f call%s %s\n", calls, plural(calls, "s"), places[part]);
        other_ns -= ns;
    }
    part_print(summary, greater(other_ns, 0), out);
    fprintf(out, "everything else: the program's own work, and %sroutines that are not taken\n",
            has_untaken ? "other " : "");
}

static void notes_print(const struct summary *summary, FILE *out)
{
    double offloadable_ns = summary_clock_ns(summary, summary_offloadable_ns(summary));
    if (summary_calls(summary, PART_GPU) == 0)
        fprintf(out,
                "Calls at least as large as a %dx%dx%d product that had no GPU to go to took "
                "%.0f%% of the %s.\n",
                SUMMARY_LARGE_SIZE, SUMMARY_LARGE_SIZE, SUMMARY_LARGE_SIZE,
                summary_percent(summary, offloadable_ns), subject_of(summary));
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

/* A line of the short table is the sum of one routine's rows that went the same way. Rows come in
 * order of size, so the last one has the line's largest call. Returns the number of lines. */
static int lines_gather(const struct summary *summary, struct summary_row *lines)
{
    int count = 0;
    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++) {
        struct summary_row *line = lines;
        while (line < lines + count && !rows_are_alike(line, row))
            line++;
        if (line == lines + count)
            lines[count++] = *row;
        else
            summary_row_add(line, row);
        line->size = row->size;
        line->largest = row->largest;
    }
    return count;
}

static int line_compare(const void *one, const void *other)
{
    const struct summary_row *a = one;
    const struct summary_row *b = other;
    return (a->own_ns < b->own_ns) - (a->own_ns > b->own_ns);
}

/* The flops of a routine that is not taken are not counted. */
static const char *rate_format(const struct summary_row *row, char text[QUANTITY_TEXT_BYTES])
{
    snprintf(text, QUANTITY_TEXT_BYTES, "%.1f", row->ns > 0 ? row->flops / row->ns : 0);
    return row->is_untaken ? "-" : text;
}

/* A report of version 0.1.0 has no dimensions, and its rows show their size instead. Calls without
 * work have no dimensions either, and are counted under size 1. */
static bool row_shows_size(const struct summary_row *row)
{
    return !largest_is_known(&row->largest) && !row->is_untaken && row->size > 1;
}

/* "4096x4096x256", "16000x2000" or "2000x2000, 3 rhs"; else "size 4096+" or "-". */
static const char *largest_format(const struct summary_row *row, char text[LARGEST_TEXT_BYTES])
{
    const struct largest_call *largest = &row->largest;
    size_t length = 0;
    for (int i = 0; i < MAX_DIMENSIONS && largest->dimensions[i]; i++)
        length += (size_t)snprintf(text + length, LARGEST_TEXT_BYTES - length, "%s%" PRId64,
                                   i ? "x" : "", largest->dimensions[i]);
    if (row_shows_size(row))
        snprintf(text, LARGEST_TEXT_BYTES, "size %" PRId64 "+", row->size);
    else if (!length)
        return "-";
    else if (largest->right_hand_sides)
        snprintf(text + length, LARGEST_TEXT_BYTES - length, ", %" PRId64 " rhs",
                 largest->right_hand_sides);
    return text;
}

static struct column_needs columns_fit(const struct summary_row *rows, int count)
{
    struct column_needs columns = {LEAST_NAME_WIDTH, (int)strlen(LARGEST_HEADING)};
    for (int i = 0; i < count; i++) {
        char largest[LARGEST_TEXT_BYTES];
        columns.name_width = (int)max64(columns.name_width, (int64_t)strlen(rows[i].routine));
        columns.largest_width =
            (int)max64(columns.largest_width, (int64_t)strlen(largest_format(&rows[i], largest)));
        columns.shows_size |= row_shows_size(&rows[i]);
    }
    return columns;
}

static void size_note_print(struct column_needs columns, FILE *out)
{
    if (columns.shows_size)
        fputs("\"size N+\": the dimensions are not known, but the call was at least as large as an "
              "NxNxN product.\n",
              out);
}

static void line_print(const struct summary *summary, const struct summary_row *sum,
                       struct column_needs columns, FILE *out)
{
    double ns = summary_clock_ns(summary, sum->own_ns);
    char time[QUANTITY_TEXT_BYTES];
    char rate[QUANTITY_TEXT_BYTES];
    char largest[LARGEST_TEXT_BYTES];
    fprintf(out, "%-*s %10s %4.0f%%  %-*s %10.0f %9s  %s%s%s\n", columns.name_width, sum->routine,
            format_elapsed(ns, time), summary_percent(summary, ns), columns.largest_width,
            largest_format(sum, largest), sum->calls, rate_format(sum, rate),
            summary_row_place(sum), *summary_row_reason(sum) ? ": " : "", summary_row_reason(sum));
}

static void lines_print(const struct summary *summary, FILE *out)
{
    struct summary_row *lines = calloc((size_t)summary->row_count + 1, sizeof *lines);
    if (!lines)
        return;
    int count = lines_gather(summary, lines);
    qsort(lines, (size_t)count, sizeof *lines, line_compare);
    int shown = 0;
    for (; shown < min64(count, MOST_LINES); shown++) {
        double ns = summary_clock_ns(summary, lines[shown].own_ns);
        if (shown && summary_percent(summary, ns) < LEAST_LINE_PERCENT)
            break;
    }
    struct column_needs columns = columns_fit(lines, shown);
    fprintf(out, "\n%-*s %10s %5s  %-*s %10s %9s  %s\n", columns.name_width, "routine", "time",
            "share", columns.largest_width, LARGEST_HEADING, "calls", "GFLOP/s", "where");
    for (int i = 0; i < shown; i++)
        line_print(summary, &lines[i], columns, out);
    if (shown < count)
        fprintf(out, "%d more with --full\n", count - shown);
    size_note_print(columns, out);
    free(lines);
}

static void rows_print(const struct summary *summary, FILE *out)
{
    struct column_needs columns = columns_fit(summary->rows, summary->row_count);
    fprintf(out, "\n%-*s  %-*s  %-5s %-13s %10s %10s %12s %10s %11s\n", columns.name_width,
            "routine", columns.largest_width, LARGEST_HEADING, "where", "why", "calls", "time",
            "GFLOP", "GFLOP/s", "data");
    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++) {
        char time[QUANTITY_TEXT_BYTES];
        char data[QUANTITY_TEXT_BYTES];
        char rate[QUANTITY_TEXT_BYTES];
        char largest[LARGEST_TEXT_BYTES];
        fprintf(out, "%-*s  %-*s  %-5s %-13s %10.0f %10s", columns.name_width, row->routine,
                columns.largest_width, largest_format(row, largest), summary_row_place(row),
                summary_row_reason(row), row->calls, format_elapsed(row->ns, time));
        if (!row->is_untaken)
            fprintf(out, " %12.2f %10s %11s", row->flops / 1e9, rate_format(row, rate),
                    format_bytes((int64_t)lesser(row->bytes, 0x1p62), data));
        fputc('\n', out);
    }
    size_note_print(columns, out);
}

static void reasons_print(const struct summary *summary, FILE *out)
{
    const char *heading = "\nWhy the CPU:\n";
    for (enum reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++) {
        const struct reason_row *why = &reason_rows[reason];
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
