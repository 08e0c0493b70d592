/* The cores that the server may use. The survey passes them on to the clients' copy threads. */
#pragma once

#include <sched.h>

/* Widens this process's CPU affinity, which it may have inherited from one rank, to all cores of
 * the job. Call it once, before any thread starts. */
void job_cores_enter(void);

/* The affinity that job_cores_enter set. */
const cpu_set_t *job_cores(void);
