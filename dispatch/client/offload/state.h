/* The state of an offload under way, which the files of this folder share. */
#pragma once

#include "client/connect/connection.h"
#include "client/connect/region.h"
#include "client/copy/workers.h"
#include "client/offload/request.h"
#include "client/offload/staging_ring.h"
#include "client/report/trace.h"

struct pipeline {
    struct sink sink; /* receives the planner's steps */
    struct connection *connection;
    struct copy_workers *workers;
    struct offload_request request;
    struct plan plan;
    struct call results; /* the same call, with the matrices that downloads go to */
    /* Where each input and each output lies, if the device can reach it without staging. */
    struct region_use regions[OPERAND_COUNT], output_regions[OPERAND_COUNT];
    bool crowded; /* other clients keep the link busy */

    /* pipeline_start resets the fields from here on, for each attempt at a plan. */
    struct outcome outcome;
    bool is_open;  /* the server has been told of the call, and not yet of its end */
    bool planning; /* parts of the plan are still to be emitted */
    bool direct;   /* the one kernel writes C to staging itself */
    /* Caches screen_product_is_quiet, which is asked when a result first holds NaN or infinity. */
    enum { QUIETNESS_UNKNOWN, QUIET, NOT_QUIET } quietness;
    int64_t waiting_since_ns; /* when the wait for a grant began, or 0 */
    struct wait_state wait;
    uint32_t done[QUEUE_COUNT]; /* steps that the server has finished */
    uint32_t published;         /* uploads that the server has been told of */
    int64_t unpublished_bytes;  /* of the uploads posted but not yet published */
    uint32_t runs_emitted, runs_posted;
    /* For screening: each operand's largest biased exponent in the uploads posted so far. */
    uint32_t exponents[OPERAND_COUNT];
    struct staging_ring up, down;
    struct step runs[LOOKAHEAD]; /* run i is at i % LOOKAHEAD */
    struct trace trace;
};
