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

/* In the order of reading. Merged reports count only where their parts are not at hand. */
enum pass { PASS_FINISHED, PASS_UNFINISHED, PASS_MERGED, PASS_COUNT };

struct job {
    struct summary summary;
    int64_t ranks, ranks_seen;
    bool *seen;
    struct periods periods;
    double undated_ns; /* the runs whose reports do not say when they started */
    void *identities;  /* a search tree of the reports that have been counted */
    bool has_own;      /* a process's own report is among them */
    FILE *left_out;    /* elements of a JSON array */
    bool is_quiet;     /* complaints would land in the JSON */
    int status;
    /* For a block: at its start the reports go into `noted`, and at its end `since` is subtracted.
     */
    struct baseline *noted;
    const struct baseline *since;
};

static void file_leave_out(struct job *job, int status, const char *path, const char *why)
{
    job->status |= status;
    if (!job->is_quiet)
        complain(status, "%s is left out: %s", path, why);
    fputs(ftell(job->left_out) ? ", {\"file\": " : "{\"file\": ", job->left_out);
    json_string(job->left_out, path);
    fputs(", \"why\": ", job->left_out);
    json_string(job->left_out, why);
    fputc('}', job->left_out);
}

static void rows_leave_out(struct job *job, const char *path)
{
    char *part = text_make("a part of %s", path);
    file_leave_out(job, EXIT_PROBLEM, part,
                   "the process made more kinds of call than the file holds");
    free(part);
}

static int identity_compare(const void *one, const void *other)
{
    return strcmp(one, other);
}

static bool report_is_new(struct job *job, const struct report *report)
{
    char *identity = report_identity(report);
    bool is_new =
        *(char **)allocated(tsearch(identity, &job->identities, identity_compare)) == identity;
    if (!is_new)
        free(identity);
    return is_new;
}

static void report_merge(struct job *job, const struct report *report)
{
    allocated(summary_merge(&job->summary, &report->summary) ? job : NULL);
    if (report->summary.start_ns > 0)
        periods_add(&job->periods, report->summary.start_ns, report->summary.wall_ns);
    else
        job->undated_ns += report->summary.wall_ns / greater(report->ranks, 1);
    job->has_own |= report->pid > 0;
    if (report->rank >= 0 && report->rank < report->ranks && report->ranks <= MAX_RANKS) {
        job->ranks = max64(job->ranks, (int64_t)report->ranks);
        job->ranks_seen += !job->seen[(int64_t)report->rank];
        job->seen[(int64_t)report->rank] = true;
    }
}

static void report_take(struct job *job, struct report *report)
{
    if (job->noted)
        baseline_add(job->noted, report);
    else if (!job->since || baseline_subtract(job->since, report))
        report_merge(job, report);
}

/* Returns false if the file is for a later pass. */
static bool file_take(struct job *job, const char *path, enum pass pass)
{
    struct report report;
    const char *fault = report_file_read(path, &report);
    bool is_merged = !fault && report.pid == 0;
    bool is_due = !is_merged || pass == PASS_MERGED;
    if (fault)
        file_leave_out(job, EXIT_PROBLEM, path, fault);
    else if (is_due && is_merged && job->has_own)
        file_leave_out(job, 0, path, "it was merged from other reports");
    else if (is_due && report_is_new(job, &report))
        report_take(job, &report);
    else if (is_due && pass != PASS_UNFINISHED) /* counts stay until the report is written */
        file_leave_out(job, 0, path, "it repeats another report");
    if (!fault && report.lacks_rows)
        rows_leave_out(job, path);
    free(report.summary.rows);
    return is_due;
}

/* As in `blasmux report --json reports >reports/all.json`. */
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
static void place_list(struct job *job, const char *place, struct paths *paths)
{
    struct dirent **entries = NULL;
    int count = scandir(place, &entries, NULL, alphasort);
    if (count < 0 && errno == ENOTDIR)
        path_add(paths, text_make("%s", place));
    else if (count < 0)
        file_leave_out(job, EXIT_PROBLEM, place, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (fnmatch("*.json", name, 0) == 0 || report_file_is_counts(name))
            path_add(paths, text_make("%s/%s", place, name));
        free(entries[i]);
    }
    free(entries);
}

static void places_merge(struct job *job, char *const *places, FILE *out)
{
    struct paths paths = {0};
    for (; *places; places++)
        place_list(job, *places, &paths);
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        for (size_t i = 0; i < paths.count; i++) {
            char *path = paths.list[i];
            if (path && report_file_is_counts(path) == (pass == PASS_UNFINISHED) &&
                (file_is_output(path, out) || file_take(job, path, pass))) {
                free(path);
                paths.list[i] = NULL;
            }
        }
    }
    for (size_t i = 0; i < paths.count; i++)
        free(paths.list[i]);
    free(paths.list);
}

static void run_time(struct job *job, bool ran_job)
{
    job->summary.spanned_ns = job->undated_ns + periods_span_ns(&job->periods);
    int64_t start_ns = job->since ? job->since->start_ns : counts_file_born_ns();
    if (ran_job)
        periods_add(&job->periods, (double)timer_calendar_ns(start_ns),
                    (double)(clock_now_ns() - start_ns));
    job->summary.run_ns = job->undated_ns + periods_span_ns(&job->periods);
}

static void json_print(const struct job *job, const char *left_out, FILE *out)
{
    fprintf(out,
            "{\n  \"ranks\": %" PRId64 ",\n  \"ranks_missing\": %" PRId64
            ",\n  \"left_out\": [%s],\n",
            job->ranks, job->ranks - job->ranks_seen, left_out);
    summary_print_json(&job->summary, out);
    fputs("}\n", out);
}

static void text_print(const struct job *job, bool full, FILE *out)
{
    char time[QUANTITY_TEXT_BYTES];
    if (!job->summary.processes && job->since)
        fprintf(out, "blasmux: the block took %s, and called no routine that blasmux takes.\n",
                format_elapsed(job->summary.run_ns, time));
    else if (!job->summary.processes)
        fputs("blasmux: no call was reported. The program called no routine that blasmux takes, or "
              "blasmux\ndid not see it (ask `blasmux doctor PROGRAM`), or it ran on nodes that did "
              "not get the preload.\n",
              out);
    else
        summary_print(&job->summary, full, out);
    if (job->ranks > job->ranks_seen)
        fprintf(out,
                "\n%" PRId64 " of %" PRId64
                " ranks left no report. They called no routine that blasmux takes; or, on other "
                "nodes,\nthey did not get the preload and the settings, or do not share this "
                "directory.\n",
                job->ranks - job->ranks_seen, job->ranks);
}

/* Fills a job that is new, but for its baseline and `is_quiet`. Returns the text of `left_out`. */
static char *job_read(struct job *job, char *const *places, FILE *out)
{
    char *left_out = NULL;
    size_t left_out_bytes = 0;
    job->seen = allocated(calloc(MAX_RANKS, sizeof(bool)));
    job->left_out = allocated(open_memstream(&left_out, &left_out_bytes));
    places_merge(job, places, out);
    fclose(job->left_out);
    tdestroy(job->identities, free);
    free(job->seen);
    return left_out;
}

static int job_print(struct job *job, char *const *places, enum summary_form form, bool ran_job,
                     FILE *out)
{
    char *left_out = job_read(job, places, out);
    run_time(job, ran_job);
    bool is_lacking = !job->summary.processes && !ran_job;
    if (form == SUMMARY_JSON)
        json_print(job, left_out, out);
    else if (!is_lacking)
        text_print(job, form == SUMMARY_FULL, out);
    if (is_lacking)
        job->status =
            complain(EXIT_PROBLEM, "%s%s no report; run the program with BLASMUX_REPORT=DIRECTORY",
                     places[0], places[1] ? " and the others hold" : " holds");
    free(job->summary.rows);
    free(job->periods.list);
    free(left_out);
    return job->status;
}

int reports_print(char *const *places, enum summary_form form, bool ran_job, FILE *out)
{
    struct job job = {.is_quiet = form == SUMMARY_JSON && out == stderr};
    return job_print(&job, places, form, ran_job, out);
}

void reports_note(char *const *places, struct baseline *baseline)
{
    free(job_read(&(struct job){.is_quiet = true, .noted = baseline}, places, stdout));
}

void reports_print_block(char *const *places, const struct baseline *baseline,
                         enum summary_form form, FILE *out)
{
    job_print(&(struct job){.summary.is_block = true, .since = baseline}, places, form, true, out);
}

int command_report(const struct options *options)
{
    return reports_print(options->arguments, options->form, false, stdout);
}
