/* Merges a directory of reports. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Prints the merged reports, and says what is missing from them. Returns the exit status. With
 * `may_be_empty`, finding no report is no problem. */
int reports_print(const char *directory, bool json, bool may_be_empty, FILE *out);
