/* The state of an offload under way, which the files of this folder share. */
#pragma once

#include "client/connect/connection.h"
#include "client/connect/region.h"
#include "client/copy/workers.h"
#include "client/offload/request.h"
#include "client/offload/staging_ring.h"
#include "client/report/trace.h"

struct pipeline {
    struct sink sink;
    struct connection *connection;
    struct copy_workers *workers;
    struct offload_request request;
    struct plan plan;
    struct call results; /* the same call, with the matrices that downloads go to */
    struct region_use regions[OPERAND_COUNT], output_regions[OPERAND_COUNT];
    bool crowded; /* other calls keep the link busy */

    /* From here on, each try of a plan starts afresh. */
    struct outcome outcome;
    bool is_open;  /* the server has been told of the call, and not yet of its end */
    bool planning; /* parts of the plan are still to be emitted */
    bool direct;   /* the one kernel writes C to staging itself */
    enum { QUIETNESS_UNKNOWN, QUIET, NOT_QUIET } quietness; /* by screen_product_is_quiet */
    int64_t waiting_since_ns;
    struct wait_state wait;
    uint32_t done[QUEUE_COUNT];
    uint32_t published;
    int64_t unpublished_bytes;
    uint32_t runs_emitted, runs_posted;
    uint32_t exponents[OPERAND_COUNT]; /* the largest in the uploads posted, if they are screened */
    struct staging_ring up, down;
    struct step runs[LOOKAHEAD];
    struct trace trace;
};
