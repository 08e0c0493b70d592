/* Why a call ran on the CPU. The names appear in reports and in the C API, and so are fixed.
 * Apart from REASON_NONE being 0, the order of the enum means nothing: ask a reason's row. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum reason {
    REASON_NONE, /* the GPU computed the call */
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

struct reason_row {
    const char *name;
    const char *meaning;
    const char *remedy; /* empty if there is none */

    /* The server or the GPU failed, or ran out of something. */
    bool is_fault;
    /* The reason follows from the call's arguments, so every equal call on the same model of GPU
     * gets it too. */
    bool is_inherent;
    /* The call had no usable GPU. Reports count its time as time that a GPU might save. */
    bool lacks_gpu;
    /* The server has died, hung or lost its GPU, so a retry needs a new server. */
    bool loses_server;
    /* The call's input may be what made the device fail. The CPU library's nested LAPACK calls
     * would fail in the same way, so they are kept from the device. */
    bool suspects_input;
    /* If ranks decline a pooled call for different reasons, all report the one with the highest
     * precedence. Reasons that are never given to reason_encode leave it 0. */
    int precedence;
};

extern const struct reason_row reason_rows[REASON_COUNT];

/* Validates a reason that a server has sent. A value out of range means that the server is
 * broken. */
static inline enum reason reason_from_server(int64_t value)
{
    return value >= 0 && value < REASON_COUNT ? (enum reason)value : REASON_DEVICE_ERROR;
}

/* Encodes a reason for an all-reduce with MPI_MAX, so that the highest precedence wins. REASON_NONE
 * is 0, and so loses to any other. */
static inline int32_t reason_encode(enum reason reason)
{
    return reason_rows[reason].precedence * REASON_COUNT + (int32_t)reason;
}

static inline enum reason reason_decode(int32_t code)
{
    return (enum reason)(code % REASON_COUNT);
}
