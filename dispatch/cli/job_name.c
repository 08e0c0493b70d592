/* Sets BLASMUX_JOB to a name made from this process's own identity. */
#include "cli/job_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/job/identity.h"
#include "client/job/shared.h"
#include "settings/settings.h"

void job_open(void)
{
    char name[SCOPE_BYTES];
    snprintf(name, sizeof name, "run-%016" PRIx64, job_identify().id);
    bool is_whole = job_identify().kind == IDENTITY_FORKED;
    if (is_whole)
        setenv("BLASMUX_JOB", name, true);
    job_shared_hold(is_whole ? name : NULL);
}
