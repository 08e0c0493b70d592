/* Reads BLASMUX_MIN_SIZE. */
#pragma once

#include "settings/settings.h"

/* Whether a comma in a list of sizes marks thousands. */
enum thousands { THOUSANDS_NONE, THOUSANDS_PERHAPS, THOUSANDS_SURELY };
enum thousands list_find_thousands(const char *list);

/* Takes lower-case text, which it changes. Leaves the settings alone when it fails. */
bool min_sizes_parse(char *text, struct settings *settings);
