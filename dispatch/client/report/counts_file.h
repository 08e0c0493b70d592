/* Keeps this process's counts in the report directory, so that they outlast _exit and any signal.
 * Without a directory, or without room in it, they are only in memory. */
#pragma once

#include <limits.h>

#include "client/report/counts.h"

/* The name of the temporary report directory of `blasmux run` starts with this. */
#define RUN_DIRECTORY_PREFIX ".blasmux-run-"

enum { REPORT_PATH_BYTES = PATH_MAX + HOST_NAME_MAX + 32 };

/* Notes when the process started. A child of fork calls it again, and gets counts of its own. */
void counts_file_begin(bool is_child);
/* That moment, by clock_now_ns. */
int64_t counts_file_process_start_ns(void);

/* Returns the process's counts. The first call makes the file. */
struct counts *counts_file_get(void);
bool counts_file_is_open(void);

/* Reserves `count` rows, and returns the index of the last, which may be COUNTS_ROWS or more. */
int64_t counts_file_add_rows(int count);

/* Call after each timed call, once its row is written. Updates wall_ns, and copies the counts to an
 * unmapped file if that is due. */
void counts_file_note_call(int64_t start_ns, int64_t end_ns);

/* Copies the counts to their file now, if that is not mapped. */
void counts_file_flush(void);

/* Brings wall_ns, has_scalapack and can_pool up to date. */
void counts_file_refresh(void);

/* Removes the file, once the process's JSON report has been written. */
void counts_file_remove(void);

/* Keeps the counts in memory only. For the blasmux command, whose own calls belong to no job. */
void counts_file_disable(void);

/* Whether `blasmux run` made the report directory. A process that outlives the run must not make it
 * again. */
bool report_directory_is_temporary(void);

/* Makes a new file in the report directory. A directory that is not temporary is made too, if it is
 * missing. Returns the descriptor, or -errno. */
int report_file_create(const char *prefix, const char *suffix, char path[REPORT_PATH_BYTES]);
