/* What `blasmux doctor` has found so far. */
#pragma once

#include "cli/table.h"

enum verdict { VERDICT_OK, VERDICT_NOTE, VERDICT_PROBLEM };

struct findings {
    bool json;
    int problems;
    struct table table; /* collects the findings for JSON; as text, each is printed at once */
};

/* Reports the result of one check. `format` gives the detail, and `remedy` may be empty. */
__attribute__((format(printf, 5, 6))) void finding_add(struct findings *findings, const char *check,
                                                       enum verdict verdict, const char *remedy,
                                                       const char *format, ...);
