/* blasmux report: merges files and directories so that each process counts once. A file that is of
 * no use is named and left out, and the rest still count. */
#include "cli/report.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/parse.h"
#include "base/sizes.h"
#include "cli/periods.h"
#include "cli/report_file.h"
#include "client/report/counts_file.h"
#include "client/report/summary_json.h"
#include "client/report/summary_text.h"
#include "client/report/timer.h"

enum { MAX_RANKS = 1 << 24 };

/* The passes over the files, in order: JSON reports of single processes, counts files, and merged
 * reports. A merged report counts only if no single process's file was found. */
enum pass { PASS_FINISHED, PASS_UNFINISHED, PASS_MERGED, PASS_COUNT };

/* The state of merging one set of files. */
struct report_merge {
    struct summary summary;
    int64_t ranks, ranks_seen; /* the job's ranks, and how many of them left a report */
    bool *seen;                /* by rank */
    struct periods periods;
    double undated_ns;       /* the time of runs whose reports do not say when they started */
    void *identities;        /* a search tree of the reports that have been counted */
    bool has_process_report; /* one of them is a single process's */
    FILE *left_out;          /* elements of a JSON array */
    bool is_quiet;           /* print no complaints, since the JSON goes to stderr too */
    int status;              /* the exit status so far */
    /* For a block of a program. At its start the reports are stored in `baseline_out`, instead of
     * being merged. At its end `baseline` is subtracted from each. */
    struct baseline *baseline_out;
    const struct baseline *baseline;
};

static void file_leave_out(struct report_merge *merge, int status, const char *path,
                           const char *why)
{
    merge->status |= status;
    if (!merge->is_quiet)
        complain(status, "%s is left out: %s", path, why);
    fputs(ftell(merge->left_out) ? ", {\"file\": " : "{\"file\": ", merge->left_out);
    json_string(merge->left_out, path);
    fputs(", \"why\": ", merge->left_out);
    json_string(merge->left_out, why);
    fputc('}', merge->left_out);
}

static void rows_leave_out(struct report_merge *merge, const char *path)
{
    char *part = text_make("a part of %s", path);
    file_leave_out(merge, EXIT_PROBLEM, part,
                   "the process made more kinds of call than the file holds");
    free(part);
}

static int identity_compare(const void *one, const void *other)
{
    return strcmp(one, other);
}

static bool report_is_new(struct report_merge *merge, const struct report *report)
{
    char *identity = report_identity(report);
    bool is_new =
        *(char **)allocated(tsearch(identity, &merge->identities, identity_compare)) == identity;
    if (!is_new)
        free(identity);
    return is_new;
}

static void report_add(struct report_merge *merge, const struct report *report)
{
    allocated(summary_merge(&merge->summary, &report->summary) ? merge : NULL);
    if (report->summary.start_ns > 0)
        periods_add(&merge->periods, report->summary.start_ns, report->summary.wall_ns);
    else
        merge->undated_ns += report->summary.wall_ns / greater(report->ranks, 1);
    merge->has_process_report |= report->pid > 0;
    if (report->rank >= 0 && report->rank < report->ranks && report->ranks <= MAX_RANKS) {
        merge->ranks = max64(merge->ranks, (int64_t)report->ranks);
        merge->ranks_seen += !merge->seen[(int64_t)report->rank];
        merge->seen[(int64_t)report->rank] = true;
    }
}

static void report_take(struct report_merge *merge, struct report *report)
{
    if (merge->baseline_out)
        baseline_add(merge->baseline_out, report);
    else if (!merge->baseline || baseline_subtract(merge->baseline, report))
        report_add(merge, report);
}

/* Returns false if the file is for a later pass. */
static bool file_take(struct report_merge *merge, const char *path, enum pass pass)
{
    struct report report;
    const char *fault = report_file_read(path, &report);
    bool is_merged = !fault && report.pid == 0;
    bool is_due = !is_merged || pass == PASS_MERGED;
    if (fault)
        file_leave_out(merge, EXIT_PROBLEM, path, fault);
    else if (is_due && is_merged && merge->has_process_report)
        file_leave_out(merge, 0, path, "it was merged from other reports");
    else if (is_due && report_is_new(merge, &report))
        report_take(merge, &report);
    else if (is_due && pass != PASS_UNFINISHED) /* a process has both files for a moment */
        file_leave_out(merge, 0, path, "it repeats another report");
    if (!fault && report.lacks_rows)
        rows_leave_out(merge, path);
    free(report.summary.rows);
    return is_due;
}

/* Whether the file is our own output, as in `blasmux report --json reports >reports/all.json`. */
static bool file_is_output(const char *path, FILE *out)
{
    struct stat file;
    struct stat output;
    return stat(path, &file) == 0 && fstat(fileno(out), &output) == 0 &&
           file.st_dev == output.st_dev && file.st_ino == output.st_ino;
}

struct paths {
    char **list;
    size_t count;
};

static void path_add(struct paths *paths, char *path)
{
    paths->list = allocated(reallocarray(paths->list, paths->count + 1, sizeof *paths->list));
    paths->list[paths->count++] = path;
}

/* Adds a directory's reports, or a file whatever it is called. */
static void place_list(struct report_merge *merge, const char *place, struct paths *paths)
{
    struct dirent **entries = NULL;
    int count = scandir(place, &entries, NULL, alphasort);
    if (count < 0 && errno == ENOTDIR)
        path_add(paths, text_make("%s", place));
    else if (count < 0)
        file_leave_out(merge, EXIT_PROBLEM, place, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (fnmatch("*.json", name, 0) == 0 || report_file_is_counts(name))
            path_add(paths, text_make("%s/%s", place, name));
        free(entries[i]);
    }
    free(entries);
}

static void places_merge(struct report_merge *merge, char *const *places, FILE *out)
{
    struct paths paths = {0};
    for (; *places; places++)
        place_list(merge, *places, &paths);
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        for (size_t i = 0; i < paths.count; i++) {
            char *path = paths.list[i];
            if (path && report_file_is_counts(path) == (pass == PASS_UNFINISHED) &&
                (file_is_output(path, out) || file_take(merge, path, pass))) {
                free(path);
                paths.list[i] = NULL;
            }
        }
    }
    for (size_t i = 0; i < paths.count; i++)
        free(paths.list[i]);
    free(paths.list);
}

/* Sets the summary's times by the clock. With `ran_job`, run_ns also covers this command's own
 * life, or the block. */
static void run_time(struct report_merge *merge, bool ran_job)
{
    merge->summary.spanned_ns = merge->undated_ns + periods_span_ns(&merge->periods);
    int64_t start_ns = merge->baseline ? merge->baseline->start_ns : counts_file_process_start_ns();
    if (ran_job)
        periods_add(&merge->periods, (double)timer_calendar_ns(start_ns),
                    (double)(clock_now_ns() - start_ns));
    merge->summary.run_ns = merge->undated_ns + periods_span_ns(&merge->periods);
}

static void json_print(const struct report_merge *merge, const char *left_out, FILE *out)
{
    fprintf(out,
            "{\n  \"ranks\": %" PRId64 ",\n  \"ranks_missing\": %" PRId64
            ",\n  \"left_out\": [%s],\n",
            merge->ranks, merge->ranks - merge->ranks_seen, left_out);
    summary_print_json(&merge->summary, out);
    fputs("}\n", out);
}

static void text_print(const struct report_merge *merge, bool full, FILE *out)
{
    char time[QUANTITY_TEXT_BYTES];
    if (!merge->summary.processes && merge->baseline)
        fprintf(out, "blasmux: the block took %s, and called no routine that blasmux takes.\n",
                format_elapsed(merge->summary.run_ns, time));
    else if (!merge->summary.processes)
        fputs("blasmux: no call was reported. The program called no routine that blasmux takes, or "
              "blasmux\ndid not see it (ask `blasmux doctor PROGRAM`), or it ran on nodes that did "
              "not get the preload.\n",
              out);
    else
        summary_print(&merge->summary, full, out);
    if (merge->ranks > merge->ranks_seen)
        fprintf(out,
                "\n%" PRId64 " of %" PRId64
                " ranks left no report. They called no routine that blasmux takes; or, on other "
                "nodes,\nthey did not get the preload and the settings, or do not share this "
                "directory.\n",
                merge->ranks - merge->ranks_seen, merge->ranks);
}

/* Reads the files into a merge of which only the baselines and `is_quiet` are set. Returns the text
 * of `left_out`, which the caller frees. */
static char *merge_read(struct report_merge *merge, char *const *places, FILE *out)
{
    char *left_out = NULL;
    size_t left_out_bytes = 0;
    merge->seen = allocated(calloc(MAX_RANKS, sizeof(bool)));
    merge->left_out = allocated(open_memstream(&left_out, &left_out_bytes));
    places_merge(merge, places, out);
    fclose(merge->left_out);
    tdestroy(merge->identities, free);
    free(merge->seen);
    return left_out;
}

static int merge_print(struct report_merge *merge, char *const *places, enum summary_form form,
                       bool ran_job, FILE *out)
{
    char *left_out = merge_read(merge, places, out);
    run_time(merge, ran_job);
    bool is_lacking = !merge->summary.processes && !ran_job;
    if (form == SUMMARY_JSON)
        json_print(merge, left_out, out);
    else if (!is_lacking)
        text_print(merge, form == SUMMARY_FULL, out);
    if (is_lacking)
        merge->status =
            complain(EXIT_PROBLEM, "%s%s no report; run the program with BLASMUX_REPORT=DIRECTORY",
                     places[0], places[1] ? " and the others hold" : " holds");
    free(merge->summary.rows);
    free(merge->periods.list);
    free(left_out);
    return merge->status;
}

int reports_print(char *const *places, enum summary_form form, bool ran_job, FILE *out)
{
    struct report_merge merge = {.is_quiet = form == SUMMARY_JSON && out == stderr};
    return merge_print(&merge, places, form, ran_job, out);
}

void reports_note(char *const *places, struct baseline *baseline)
{
    free(merge_read(&(struct report_merge){.is_quiet = true, .baseline_out = baseline}, places,
                    stdout));
}

void reports_print_block(char *const *places, const struct baseline *baseline,
                         enum summary_form form, FILE *out)
{
    merge_print(&(struct report_merge){.summary.is_block = true, .baseline = baseline}, places,
                form, true, out);
}

int command_report(const struct options *options)
{
    return reports_print(options->arguments, options->form, false, stdout);
}
