/* Parses JSON reports and counts files. A file counts whole or not at all, and nothing in it is
 * trusted. */
#include "cli/report_file.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/parse.h"
#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/json_reader.h"
#include "client/report/counts.h"
#include "client/scalapack/names.h"
#include "routines/untaken.h"

#define LARGEST_REPORT_BYTES (64 * MIB)
/* No job reaches this, and sums of such numbers stay finite. */
#define LARGEST_AMOUNT 1e30

static double amount_read(struct json_reader *reader, double least)
{
    double amount = json_read_number(reader);
    reader->failed |= amount < least || amount > LARGEST_AMOUNT;
    return amount;
}

static bool row_is_known(const struct summary_row *row)
{
    enum routine routine = 0;
    if (row->is_untaken)
        return untaken_find(row->routine) < UNTAKEN_COUNT && !row->on_gpu;
    return routine_find(row->routine, &routine) || pooled_name_is_known(row->routine);
}

static int64_t dimension_read(struct json_reader *reader, double least)
{
    double dimension = amount_read(reader, least);
    reader->failed |= dimension > UINT32_MAX;
    return reader->failed ? 0 : (int64_t)dimension;
}

/* Reads the value of a row's member if that describes its largest call. Returns whether it does. */
static bool largest_member_read(struct json_reader *reader, const char *key,
                                struct largest_call *largest)
{
    if (strcmp(key, "largest_work") == 0) {
        largest->work = amount_read(reader, 0);
    } else if (strcmp(key, "right_hand_sides") == 0) {
        largest->right_hand_sides = dimension_read(reader, 0);
    } else if (strcmp(key, "dimensions") == 0) {
        for (int count = 0; json_next_element(reader, &count);) {
            reader->failed |= count > MAX_DIMENSIONS;
            if (!reader->failed)
                largest->dimensions[count - 1] = dimension_read(reader, 1);
        }
    } else {
        return false;
    }
    return true;
}

static void row_read(struct json_reader *reader, struct summary *summary)
{
    struct summary_row row = {.routine = "", .own_ns = -1, .reason_ns = -1};
    double size = 0;
    double *const numbers[] = {
        &size,      &size /* the order */, &row.calls,    &row.ns, &row.flops,
        &row.bytes, &row.own_ns,           &row.reason_ns};
    char key[JSON_WORD_BYTES];
    for (int members = 0; json_next_member(reader, &members, key);) {
        int number = parse_choice(key, "size|order|calls|ns|flops|bytes|own_ns|reason_ns");
        int text = parse_choice(key, "routine|where|reason");
        char word[JSON_WORD_BYTES] = "";
        if (number >= 0) {
            *numbers[number] = amount_read(reader, 0);
        } else if (text >= 0) {
            json_read_word(reader, word);
        } else if (!largest_member_read(reader, key, &row.largest)) {
            json_skip(reader);
        }
        if (text == 0)
            snprintf(row.routine, sizeof row.routine, "%s", word);
        row.on_gpu = text == 1 ? strcmp(word, "cpu") != 0 : row.on_gpu;
        reader->failed |= text == 2 && !summary_row_set_reason(&row, word);
    }
    /* Some reports of version 0.1.0 have neither own_ns nor reason_ns. */
    row.own_ns = row.own_ns < 0 ? row.ns : row.own_ns;
    row.reason_ns = row.reason_ns < 0 ? row.ns : row.reason_ns;
    reader->failed |= !row_is_known(&row) || size > INT32_MAX;
    row.size = reader->failed ? 0 : (int64_t)size;
    reader->failed |= !summary_add(summary, &row);
}

static bool json_parse(const char *text, struct report *report)
{
    struct json_reader reader = {text};
    struct summary *summary = &report->summary;
    double processes = 1;
    double unfinished = 0;
    double *const amounts[] = {&summary->wall_ns, &summary->start_ns, &processes, &unfinished,
                               &report->pid};
    double *const places[] = {&report->rank, &report->ranks};
    bool *const truths[] = {&summary->tf32, &summary->has_scalapack, &summary->can_pool,
                            &summary->gpu_found};
    bool has_rows = false;
    char key[JSON_WORD_BYTES];
    for (int members = 0; json_next_member(&reader, &members, key);) {
        int amount = parse_choice(key, "wall_ns|start_ns|processes|unfinished|pid");
        int place = parse_choice(key, "rank|ranks");
        int truth = parse_choice(key, "tf32|scalapack|can_pool|gpu_found");
        if (amount >= 0) {
            *amounts[amount] = amount_read(&reader, 0);
        } else if (place >= 0) {
            *places[place] = amount_read(&reader, -1);
        } else if (truth >= 0) {
            *truths[truth] = json_read_truth(&reader);
        } else if (parse_choice(key, "routines|" SUMMARY_NOT_TAKEN) >= 0) {
            has_rows |= strcmp(key, "routines") == 0;
            for (int rows = 0; json_next_element(&reader, &rows);)
                row_read(&reader, summary);
        } else {
            json_skip(&reader);
        }
    }
    summary->processes = (int64_t)lesser(processes, INT32_MAX);
    summary->unfinished = (int64_t)lesser(unfinished, INT32_MAX);
    return !reader.failed && has_rows && !reader.at[strspn(reader.at, " \t\r\n")];
}

static bool row_is_sound(const struct summary_row *row)
{
    const double amounts[] = {row->calls, row->ns,     row->flops,
                              row->bytes, row->own_ns, row->reason_ns};
    bool is_sound = row_is_known(row) && row->size > 0;
    for (int i = 0; i < LENGTH(amounts); i++)
        is_sound &= amounts[i] >= 0 && amounts[i] <= LARGEST_AMOUNT;
    return is_sound;
}

/* The layouts of a counts file. A row is a routine's name and then the other fields of struct
 * counts_row. Version 0.1.0 had shorter names and no `largest`, and wrote 680 rows, whether or not
 * they were in use. */
static const struct counts_layout {
    char magic[COUNTS_NAME_BYTES];
    size_t name_bytes;
    size_t fields_end; /* the offset in struct counts_row at which the stored fields end */
    size_t fixed_rows;
} layouts[] = {{COUNTS_MAGIC, ROUTINE_NAME_BYTES, sizeof(struct counts_row), COUNTS_ROWS},
               {"blasmux counts1", 16, offsetof(struct counts_row, largest), 680}};

/* Reads the rest of the file into rows of the present layout. Returns how many rows it holds, or -1
 * if its length shows that it is cut short. */
static int64_t rows_load(FILE *in, const struct counts_layout *layout, struct counts_row *rows)
{
    size_t rest_bytes = layout->fields_end - sizeof rows->routine;
    size_t count = 0;
    for (; count < COUNTS_ROWS; count++) {
        memset((void *)&rows[count], 0, sizeof *rows);
        if (fread(rows[count].routine, layout->name_bytes, 1, in) != 1 ||
            fread((char *)&rows[count] + sizeof rows->routine, rest_bytes, 1, in) != 1)
            break;
    }
    size_t bytes = (size_t)ftell(in);
    size_t fixed_bytes =
        offsetof(struct counts, rows) + layout->fixed_rows * (layout->name_bytes + rest_bytes);
    bool whole = count == COUNTS_ROWS || bytes == fixed_bytes || bytes % COUNTS_PIECE_BYTES == 0;
    return whole ? (int64_t)count : -1;
}

static bool counts_read(FILE *in, struct report *report)
{
    static struct counts counts;
    if (fread(&counts, offsetof(struct counts, rows), 1, in) != 1)
        return false;
    int64_t rows_held = -1;
    for (int i = 0; i < LENGTH(layouts); i++)
        if (memcmp(counts.magic, layouts[i].magic, sizeof counts.magic) == 0)
            rows_held = rows_load(in, &layouts[i], counts.rows);
    report->lacks_rows = counts.row_count > rows_held;
    counts.row_count = min64(counts.row_count, rows_held);
    bool whole = rows_held >= 0 && counts.pid > 0 && counts.wall_ns >= 0 &&
                 counts_summarise(&counts, &report->summary);
    for (int i = 0; i < report->summary.row_count; i++)
        whole &= row_is_sound(&report->summary.rows[i]);
    report->summary.unfinished = 1;
    report->pid = (double)counts.pid;
    report->rank = (double)counts.rank;
    report->ranks = (double)counts.ranks;
    return whole;
}

static bool json_read(FILE *in, struct report *report)
{
    char *text = NULL;
    size_t bytes = 0;
    bool whole = getdelim(&text, &bytes, '\0', in) > 0 && json_parse(text, report);
    free(text);
    return whole;
}

/* Scales the rows' own times down to fit in wall_ns. Some reports of version 0.1.0 count a nested
 * call twice, so their rows can add up to more. */
static void times_bound(struct summary *summary)
{
    double own_ns = 0;
    for (int i = 0; i < summary->row_count; i++)
        own_ns += summary->rows[i].own_ns;
    for (int i = 0; i < summary->row_count && own_ns > summary->wall_ns; i++) {
        summary->rows[i].own_ns *= summary->wall_ns / own_ns;
        summary->rows[i].reason_ns *= summary->wall_ns / own_ns;
    }
}

/* Some reports of version 0.1.0 have no start_ns. wall_ns then tells processes apart, since no two
 * are equally long to the nanosecond. */
char *report_identity(const struct report *report)
{
    const struct summary *summary = &report->summary;
    return text_make("%.0f %.0f %.0f", report->pid, report->rank,
                     summary->start_ns > 0 ? summary->start_ns : summary->wall_ns);
}

bool report_file_is_counts(const char *path)
{
    return fnmatch("*" COUNTS_SUFFIX, path, 0) == 0;
}

const char *report_file_read(const char *path, struct report *report)
{
    *report = (struct report){.rank = -1, .ranks = -1};
    struct stat file;
    if (stat(path, &file) == 0 && (!S_ISREG(file.st_mode) || file.st_size > LARGEST_REPORT_BYTES))
        return "it is not a plain file of at most 64 MiB";
    FILE *in = fopen(path, "re");
    if (!in)
        return strerror(errno);
    bool whole = report_file_is_counts(path) ? counts_read(in, report) : json_read(in, report);
    fclose(in);
    times_bound(&report->summary);
    return whole ? NULL : "it is not a whole blasmux report";
}
