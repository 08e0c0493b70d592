/* Merges reports. */
#pragma once

#include <stdio.h>

#include "cli/baseline.h"
#include "cli/commands.h"

/* Prints the merged reports, and says what is missing from them. Returns the exit status.
 * `places` are files and directories, and end in NULL.
 * `ran_job` says that this process has just run the job. Its own age is then the run's time, and
 * finding no report is no problem. */
int reports_print(char *const *places, enum summary_form form, bool ran_job, FILE *out);

/* For a block of a running program. reports_note stores the reports in the baseline, whose start_ns
 * the caller then sets. reports_print_block prints what has been added to the reports since. */
void reports_note(char *const *places, struct baseline *baseline);
void reports_print_block(char *const *places, const struct baseline *baseline,
                         enum summary_form form, FILE *out);
