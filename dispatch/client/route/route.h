/* What the entry points call for a plain call: routes it, runs it if it goes to the GPU, and counts
 * it for the report. */
#pragma once

#include "client/report/small_calls.h"
#include "client/route/decision.h"

/* The state of one call, from its entry point until it is counted and timed. */
struct routed_call {
    bool open;           /* left to the CPU library, and route_close must follow */
    enum reason reason;  /* why the CPU has the call, or REASON_NONE */
    bool timed;          /* `timer` runs, because a report is kept */
    int64_t declined_ns; /* when the call was left to the CPU; 0 if the screen stopped it */
    struct small_counter *counter; /* set if this is a small call that is timed as a sample */
    struct timer timer;
    struct call call;
    struct provider *provider; /* the caller's CPU library, or NULL for the family's */
    struct decision decision;
};

/* The caller fills in routed->call, which may be invalid, and routed->provider. A `reason` other
 * than REASON_NONE keeps the call on the CPU.
 *
 * Returns true if the result is in place, and routed->call.count is set. Otherwise nothing was
 * written: have the CPU library make the call, and then call route_close if routed->open is set. */
bool route(struct routed_call *routed, enum abi abi, enum reason reason);

/* Records the CPU library's time for the call, in the report and in the router. */
void route_close(struct routed_call *routed);

/* Logs that a call meant for the GPU fell back to the CPU, once for each reason and log level. It
 * is a warning if the result's bits may differ from an equal call's. `pooled_name` is the name of a
 * pooled call's routine, and NULL for a plain call. */
void route_log_fallback(const struct decision *decision, enum reason reason,
                        const char *pooled_name);
