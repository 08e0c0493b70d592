/* Reports each library before it loads the next, so that the doctor can tell which one crashed. */
#include "server/nvidia/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "server/nvidia/libraries.h"

static void fact_send(const struct library_fact *fact)
{
    log_put(STDOUT_FILENO, (const char *)fact, sizeof *fact);
}

static void missing_routines_send(const struct solver_module *solver, struct library_fact fact)
{
    size_t length = 0;
    const char *name = NULL;
    for (int i = 0; length < sizeof fact.subject && (name = solver->missing(i)); i++)
        length += (size_t)snprintf(fact.subject + length, sizeof fact.subject - length, "%s%s",
                                   i ? ", " : "", name);
    fact.kind = FACT_LACKS;
    if (length)
        fact_send(&fact);
}

static void record_send(enum cuda_library library, const struct solver_module *solver)
{
    const struct search_record *record = libraries_record(library);
    fact_send(&record->outcome);
    if (solver)
        missing_routines_send(solver, record->outcome);
    for (int i = 0; i < record->miss_count; i++)
        fact_send(&record->misses[i]);
}

int libraries_report(void)
{
    if (chdir("/") != 0)
        return EXIT_FAILURE;
    const struct device *loaded = libraries_device_load();
    record_send(LIBRARY_CUBLAS, NULL);
    char trouble[TROUBLE_BYTES];
    if (loaded)
        record_send(LIBRARY_CUSOLVER, libraries_solver_load(trouble, sizeof trouble));
    return EXIT_SUCCESS;
}
