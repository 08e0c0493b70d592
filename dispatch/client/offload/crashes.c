/* Crashes are recorded as a flag for each operation and type, in the job's shared memory. A process
 * without that memory keeps flags of its own. */
#include "client/offload/crashes.h"

#include "client/job/identity.h"
#include "client/job/shared.h"

static atomic_bool *flag_of(const struct call *call)
{
    static atomic_bool own[OP_COUNT][TYPE_COUNT];
    struct job_shared *job = job_shared_get();
    return &(job ? job->has_crashed : own)[call->op][call->type];
}

uint64_t crashes_tag(const struct call *call)
{
    return job_identify().id * (OP_COUNT * TYPE_COUNT + 1) + call->op * TYPE_COUNT + call->type + 1;
}

void crashes_note(const struct call *call, const struct status_page *status_page)
{
    bool has_own = false;
    bool has_others = false;
    for (int solver = 0; solver < SOLVERS; solver++) {
        uint64_t tag = status_page->solving[solver];
        has_own |= tag == crashes_tag(call);
        has_others |= tag && tag != crashes_tag(call);
    }
    if (status_page->closed == REASON_DEVICE_ERROR && has_own && !has_others)
        *flag_of(call) = true;
}

bool crashes_are_known(const struct call *call)
{
    return call_is_whole(call) && *flag_of(call);
}
