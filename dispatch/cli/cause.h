/* Names the rule, setting or limit that decides a call's route. */
#pragma once

#include "client/route/decision.h"

/* Both are new strings. The remedy may be empty. */
struct cause {
    char *text, *remedy;
};

/* The size for so many multiply-adds: their cube root, rounded down. */
int size_of(double multiply_adds);

/* `reason` is the router's verdict. The status page is NULL if no server was asked. */
struct cause cause_find(const struct decision *decision, enum reason reason,
                        const struct status_page *status_page);
