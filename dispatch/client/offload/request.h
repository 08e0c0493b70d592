/* What an offload is asked to do, and how it went. */
#pragma once

#include "client/plan/remainder.h"
#include "protocol/reason.h"

struct offload_request {
    /* Has been through plan_tile. Its call is valid and not trivial, and its output overlaps no
     * input. */
    const struct plan *plan;
    /* For a level-3 call that is not pooled, else NULL. The offload computes the lines that are
     * assigned to `lane`, and marks them in the remainder as it commits them. */
    struct remainder *remainder;
    uint8_t lane;
    int64_t queued_ns;     /* the longest wait once the server has answered "busy" */
    int64_t unanswered_ns; /* the longest wait for the server's first answer */
    /* Called with `argument` when the first download has arrived, before anything is committed. If
     * it returns false, the call ends with REASON_BUSY. */
    bool (*may_commit)(void *argument);
    void *argument;
    /* For a pooled call, else NULL: where each output goes in the pool, which holds the inputs too.
     * The device reads and writes whole rectangles there, in place. Nothing is screened, and a
     * product's output gets alpha * A * B alone. After a failure the device may still write
     * there. */
    const struct matrix *pooled_outputs;
    /* Set if the call has seen a server crash. The server then runs no other LAPACK call beside it,
     * so that a second crash shows whether this call is the cause. */
    bool runs_alone;
    /* How many other offloads this thread advances at the same time. If any, it must not sleep. */
    int other_lanes;
};

struct outcome {
    enum reason reason;
    bool granted;        /* the server gave the call device memory */
    bool committed;      /* some of the result was written */
    int64_t count;       /* the call's `count`, once it is committed */
    unsigned exceptions; /* floating-point flags raised by adding beta * C; see host/state.h */
};

/* Adds the outcome of one more offload of the same call, whose reason and count replace the old. */
static inline void outcome_add(struct outcome *total, struct outcome part)
{
    *total = (struct outcome){part.reason, total->granted || part.granted,
                              total->committed || part.committed, part.count,
                              total->exceptions | part.exceptions};
}
