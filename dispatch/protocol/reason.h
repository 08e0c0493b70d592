/* Why a call ran on the CPU. The names appear in reports and in the C API, and so are fixed. */
#pragma once

#include <stdbool.h>

enum reason {
    REASON_NONE, /* the device did it */
    REASON_SMALL,
    REASON_DISABLED,
    REASON_INVALID,
    REASON_TRIVIAL,
    REASON_OVERLAP,
    REASON_SLOWER,
    REASON_BUSY,
    REASON_STARTING,
    REASON_NO_DEVICE,
    REASON_EXCLUSIVE,
    REASON_AVOIDED,
    REASON_TOO_LARGE,
    REASON_SINGULAR,
    REASON_NOT_FINITE,
    REASON_INACCURATE,
    REASON_UNSUPPORTED,
    REASON_ROUNDING,
    REASON_LAYOUT,
    REASON_ELPA,
    REASON_NODES,
    REASON_UNCONFIRMED,
    REASON_POOL,
    /* From here on, faults. */
    REASON_NO_SERVER,
    REASON_SERVER_DIED,
    REASON_TIMEOUT,
    REASON_DEVICE_ERROR,
    REASON_NO_MEMORY,
    REASON_LIMIT,
    REASON_RECLAIMED,
    REASON_SOLVER_ERROR,
    REASON_COUNT
};

struct reason_text {
    const char *name;
    const char *meaning;
    const char *remedy; /* empty if there is none */
};

extern const struct reason_text reason_texts[REASON_COUNT];

/* Whether the call's input may be what made the device fail. The LAPACK calls that the CPU library
 * makes of its parts would fail in the same way, so they are kept from the device. */
static inline bool reason_suspects_input(enum reason reason)
{
    return reason == REASON_INACCURATE || reason == REASON_DEVICE_ERROR ||
           reason == REASON_SOLVER_ERROR;
}

/* Whether the call's arguments decide it, so that every equal call on such a GPU meets it too. */
static inline bool reason_is_inherent(enum reason reason)
{
    return reason == REASON_TOO_LARGE || reason == REASON_SINGULAR || reason == REASON_NOT_FINITE ||
           reason == REASON_INACCURATE || reason == REASON_UNSUPPORTED || reason == REASON_INVALID;
}

/* Whether the server can no longer be trusted with a call. */
static inline bool reason_loses_server(enum reason reason)
{
    return reason == REASON_SERVER_DIED || reason == REASON_TIMEOUT ||
           reason == REASON_DEVICE_ERROR;
}

static inline bool reason_is_fault(enum reason reason)
{
    return reason >= REASON_NO_SERVER;
}
