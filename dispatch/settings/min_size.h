/* Reads BLASMUX_MIN_SIZE. */
#pragma once

#include "routines/call.h"

/* Whether a comma in a list of sizes marks thousands. */
enum thousands { THOUSANDS_NONE, THOUSANDS_PERHAPS, THOUSANDS_SURELY };
enum thousands list_find_thousands(const char *list);

/* Takes lower-case text, which it changes. Fills in the thresholds for plain and for pooled calls,
 * with AUTO where none is given. Returns false, and leaves both alone, if the text is not
 * understood. */
bool min_sizes_parse(char *text, int64_t sizes[ROUTINE_COUNT][TYPE_COUNT],
                     int64_t pooled_sizes[ROUTINE_COUNT][TYPE_COUNT]);
