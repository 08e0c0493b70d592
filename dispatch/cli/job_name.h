/* Makes one job of the processes that get this command's environment. */
#pragma once

/* Names the job for the program's processes, unless we are only a part of one: a rank of a launch,
 * or under another `blasmux run`. Either way we hold the memory that they share. */
void job_open(void);
