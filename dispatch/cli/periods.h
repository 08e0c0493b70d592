/* The time for which at least one of many processes ran. */
#pragma once

#include <stddef.h>

struct periods {
    struct period *list; /* the caller frees it */
    size_t count;
};

void periods_add(struct periods *periods, double start_ns, double length_ns);

/* The length of the periods' union. It sorts the list. */
double periods_span_ns(struct periods *periods);
