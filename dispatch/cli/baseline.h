/* Each process's counts at the start of a block of code, to be subtracted from its later ones. */
#pragma once

#include "cli/report_file.h"

struct baseline {
    void *processes;  /* a search tree */
    int64_t start_ns; /* of the block, by clock_now_ns */
};

void baseline_add(struct baseline *baseline, const struct report *report);

/* Leaves in the report only the calls and the time since the block's start. Returns whether any
 * call is left. */
bool baseline_subtract(const struct baseline *baseline, struct report *report);

void baseline_free(struct baseline *baseline);
