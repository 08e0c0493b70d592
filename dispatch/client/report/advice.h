/* What the user could change, given a summary. */
#pragma once

#include <stdio.h>

#include "client/report/summary.h"

enum { ADVICE_BYTES = 200 };

/* Returns a clause that says how to avoid this reason in this run, or "" if nothing would help. */
const char *advice_remedy(const struct summary *summary, enum reason reason,
                          char text[ADVICE_BYTES]);

/* The few changes that could save most. It prints nothing if there are none. */
void advice_print(const struct summary *summary, FILE *out);
