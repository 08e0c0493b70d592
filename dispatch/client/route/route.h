/* Takes a plain call from its entry point to the GPU or back, and accounts for it. */
#pragma once

#include "client/report/small_calls.h"
#include "client/route/decision.h"

/* One call, from its entry until it is accounted for. */
struct routed_call {
    bool open; /* it was left to the CPU library, which has not returned */
    enum reason reason;
    bool timed;                    /* a report is kept */
    int64_t declined_ns;           /* 0 unless it had passed the screen */
    struct small_counter *counter; /* if it is a sample of small calls, else NULL */
    struct timer timer;
    struct call call;
    struct provider *provider; /* the caller's CPU library, or NULL for the family's */
    struct decision decision;
};

/* Takes routed->call, valid or not, and routed->provider. A reason other than REASON_NONE declines
 * it beforehand. Returns true if the result is in place, and its count in the call. Otherwise
 * nothing was written: have the CPU library make the call, and then call route_close if it is open.
 */
bool route(struct routed_call *routed, enum abi abi, enum reason reason);

void route_close(struct routed_call *routed);

/* Says once for each reason that the GPU has let a call down. It is a warning if the result's bits
 * may now differ from an equal call's. A plain call's `pooled_name` is NULL. */
void route_mention(const struct decision *decision, enum reason reason, const char *pooled_name);
