/* The directory in which `blasmux run` collects a job's reports. Inside mpirun each rank has a
 * `blasmux run` of its own. They synchronise by marker files there, so that rank 0 prints one
 * summary for all. */
#pragma once

#include <stdbool.h>

struct report_dir {
    char *directory;
    char *marks;    /* the directory of the ranks' marker files; NULL outside mpirun */
    bool temporary; /* the directory is ours to remove */
};

enum report_dir_use {
    REPORTS_OF_JOB,
    REPORTS_OF_HOST /* of a Python process and its workers, even if it is a rank */
};

/* Returns false, having said why, if there is nowhere to write. */
bool report_dir_open(struct report_dir *dir, enum report_dir_use use);

/* Returns whether this process is to print the summary. Rank 0 first waits for the other ranks,
 * unless its program has `failed`, since mpirun should get that status at once. */
bool report_dir_conclude(const struct report_dir *dir, bool failed);

void report_dir_close(struct report_dir *dir, bool printed_summary);
