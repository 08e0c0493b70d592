/* Makes one job of the processes that get this command's environment. */
#pragma once

/* Sets BLASMUX_JOB for the program's processes, unless this command is itself a part of a job: a
 * rank of a launch, or under another `blasmux run`. Either way it keeps the job's shared memory
 * alive. */
void job_open(void);
