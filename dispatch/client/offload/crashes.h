/* Some inputs make cuSOLVER corrupt the CUDA context, hang or crash, which ends the server and
 * every client's call. A job's other ranks and later calls would bring the next server the same
 * input. So once a LAPACK operation has crashed a server, the job runs that operation on the
 * CPU. */
#pragma once

#include "protocol/wire.h"

/* Returns the request's `tag`, which identifies the job, the operation and the type. */
uint64_t crashes_tag(const struct call *call);

/* Call it after a LAPACK call has failed. Records a crash for the job if the server closed with a
 * device error while this call's tag, and no other, was on its solvers. */
void crashes_note(const struct call *call, const struct status_page *status_page);

/* Whether the call's operation and type have crashed a server for any of the job's processes on
 * this node. */
bool crashes_are_known(const struct call *call);
