/* Keeps this process's counts in the report directory, so that they outlast _exit and any signal.
 * Without a directory, or without room in it, they are only in memory. */
#pragma once

#include <limits.h>

#include "client/report/counts.h"

/* How the name of a directory starts that `blasmux run` makes, and removes when its program ends.
 */
#define RUN_DIRECTORY_PREFIX ".blasmux-run-"

enum { REPORT_PATH_BYTES = PATH_MAX + HOST_NAME_MAX + 32 };

/* Starts the process's time. A child of fork calls it again, and gets counts of its own. */
void counts_file_begin(bool is_child);
int64_t counts_file_born_ns(void);

/* The first call makes the file. */
struct counts *counts_file_get(void);
bool counts_file_is_open(void);

/* Returns the number of the last of so many new rows, which may lie past the end of the counts. */
int64_t counts_file_add_rows(int count);

/* For each call that was timed, once its row is written. */
void counts_file_note_call(int64_t start_ns, int64_t end_ns);

/* Copies the counts to their file now, if that is not mapped. */
void counts_file_flush(void);

/* Notes the time so far, and the libraries that have been loaded. */
void counts_file_conclude(void);

/* Once a report has taken its place. */
void counts_file_remove(void);

/* For the command, whose own calls belong to no job. */
void counts_file_forgo(void);

/* Whether `blasmux run` made the report directory. A process that outlives the run must not make it
 * again. */
bool report_directory_is_temporary(void);

/* Makes a new file in the report directory, and that too if need be. Returns the descriptor, or
 * -errno. */
int report_file_create(const char *prefix, const char *suffix, char path[REPORT_PATH_BYTES]);
