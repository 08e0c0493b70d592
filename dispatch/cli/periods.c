/* The union of periods, by one pass in order of their starts. */
#include "cli/periods.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "cli/commands.h"

struct period {
    double start_ns, length_ns;
};

void periods_add(struct periods *periods, double start_ns, double length_ns)
{
    periods->list =
        allocated(reallocarray(periods->list, periods->count + 1, sizeof *periods->list));
    periods->list[periods->count++] = (struct period){start_ns, length_ns};
}

static int period_compare(const void *one, const void *other)
{
    const struct period *a = one;
    const struct period *b = other;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

double periods_span_ns(struct periods *periods)
{
    if (!periods->count)
        return 0;
    qsort(periods->list, periods->count, sizeof *periods->list, period_compare);
    double span_ns = 0;
    /* Times count from the first start, since a double cannot hold nanoseconds since 1970. */
    double reached_ns = 0;
    for (size_t i = 0; i < periods->count; i++) {
        double start_ns = periods->list[i].start_ns - periods->list[0].start_ns;
        double end_ns = greater(start_ns + periods->list[i].length_ns, reached_ns);
        span_ns += end_ns - greater(start_ns, reached_ns);
        reached_ns = end_ns;
    }
    return span_ns;
}
