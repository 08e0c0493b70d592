/* What an offload is asked to do, and how it went. */
#pragma once

#include "client/plan/remainder.h"
#include "protocol/reason.h"

struct offload_request {
    /* With its tiles. Its call is valid, not trivial, and without overlap. */
    const struct plan *plan;
    /* For a level-3 call. The lane's lines are computed, and marked there as they are committed. */
    struct remainder *remainder;
    uint8_t lane;
    int64_t queued_ns;     /* how long to wait once the server has said "busy" */
    int64_t unanswered_ns; /* and before it has said anything */
    /* Asked when the first result has arrived. If it says no, the call ends as REASON_BUSY. */
    bool (*may_commit)(void *argument);
    void *argument;
    /* NULL, or for a call whose operands were gathered into a scratch region: where each output
     * goes, in that region too. The device then reads and writes whole rectangles there, in place.
     * A product's output gets alpha * A * B alone, and nothing is screened. After a failure the
     * device may still write there. */
    const struct matrix *pooled_outputs;
    /* The call has seen a server crash. No other solve runs beside it, so that a second crash shows
     * whether it is the cause. */
    bool runs_alone;
    int other_lanes; /* offloads that the thread drives beside this one, so that it must not sleep
                      */
};

struct outcome {
    enum reason reason;
    bool granted;
    bool committed;      /* some of the result was written */
    int64_t count;       /* the call's, once it is committed */
    unsigned exceptions; /* that the host's part of the arithmetic raised; see host/state.h */
};

/* Adds what one more offload of the same call has done. Its reason is the latest. */
static inline void outcome_add(struct outcome *total, struct outcome part)
{
    *total = (struct outcome){part.reason, total->granted || part.granted,
                              total->committed || part.committed, part.count,
                              total->exceptions | part.exceptions};
}
