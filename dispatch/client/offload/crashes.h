/* Some inputs make cuSOLVER poison the context, hang or crash, which ends the server and every
 * client's call. A job's other ranks and later calls would bring the next server the same input. So
 * once a LAPACK operation has ended a server, its job leaves it to the CPU. */
#pragma once

#include "protocol/wire.h"

/* Stands for the job, the operation and the type in a request. */
uint64_t crashes_tag(const struct call *call);

/* After a LAPACK call has failed: if the server crashed in one with its tag, tells the job. */
void crashes_note(const struct call *call, const struct status_page *status_page);

/* Whether the operation has ended a server for any of the job's processes on this node. */
bool crashes_are_known(const struct call *call);
