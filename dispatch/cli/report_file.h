/* Reads one file of a report directory: a report, or the counts of a process that wrote none. */
#pragma once

#include "client/report/summary.h"

struct report {
    struct summary summary; /* the caller frees its rows */
    double rank, ranks;     /* -1 outside an MPI job */
    double pid;             /* 0 in a report that was merged from others */
    bool lacks_rows;        /* the process had more rows than its counts file holds */
};

/* Returns NULL, or why the file is of no use. */
const char *report_file_read(const char *path, struct report *report);

/* Returns a new string, which is equal for two files only if the same process wrote them. */
char *report_identity(const struct report *report);

/* Whether its name says that it holds counts. Any other file is read as JSON. */
bool report_file_is_counts(const char *path);
