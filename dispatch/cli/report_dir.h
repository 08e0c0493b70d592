/* The directory in which `blasmux run` collects a job's reports. Inside mpirun each rank has a
 * `blasmux run` of its own, and they meet there so that rank 0 can speak for all. */
#pragma once

#include <stdbool.h>

struct report_dir {
    char *directory;
    char *marks;    /* where ranks say that they have started and finished; NULL outside mpirun */
    bool temporary; /* the directory is ours to remove */
};

enum report_dir_use {
    REPORTS_OF_JOB,
    REPORTS_OF_HOST /* of one process and its workers, which meet no other rank */
};

/* Returns false, having said why, if there is nowhere to write. */
bool report_dir_open(struct report_dir *dir, enum report_dir_use use);

/* Returns whether this process is to print the summary. Rank 0 first waits for the others, unless
 * its program has failed, and mpirun is to hear of that at once. */
bool report_dir_conclude(const struct report_dir *dir, bool failed);

void report_dir_close(struct report_dir *dir, bool spoke);
