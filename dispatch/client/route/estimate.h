/* The cost model: a call's time on the CPU and on the GPU, from its arguments and a few figures
 * about the machine. */
#pragma once

#include "protocol/gpu.h"
#include "protocol/wire.h"
#include "routines/call.h"

enum side { SIDE_CPU, SIDE_GPU, SIDE_COUNT };

/* The figures that decide the speed of a pooled call, and of ScaLAPACK's own routine. */
struct grid_costs {
    int ranks;         /* in the grid */
    bool spread;       /* the ranks are on several nodes */
    double efficiency; /* the rate of ScaLAPACK's routine, as a fraction of pdgemm's */
    double column_ns;  /* that routine's time in messages, for each of the call's k columns */
};

/* All that the router is told of the machine at the moment of a call. */
struct conditions {
    struct rates rates;
    int64_t backlog_ns, active;      /* as on the status page */
    int cpu_threads, copy_threads;   /* the CPU library's, and those that may pack for the GPU */
    int packed_ranks;                /* see cores_packed_ranks */
    const struct grid_costs *pooled; /* NULL for a plain call */
};

struct estimate {
    int cpu_threads, copy_threads, packed_ranks;
    bool is_whole; /* call_is_whole: a LAPACK call, which is not tiled */
    /* The stages of an offload: host copies, transfers, kernels. */
    double copy_ns, link_ns, kernel_ns;
    double wait_ns; /* queueing behind other clients' work */
    /* Time that the server takes from other ranks, which the caller's own timings do not show. */
    double displaced_ns;
    double model_ns[SIDE_COUNT]; /* uncorrected; with wait_ns, without displaced_ns */
    double total_ns[SIDE_COUNT]; /* corrected by router_estimate, with displaced_ns */

    /* Set by router.c. */
    struct class_stats *class_stats; /* of the call's class; NULL without router_estimate */
    bool is_exploring;               /* the call goes to the side that seems slower */
};

/* Returns the machine's conditions now. Without a status page, assumes an idle GPU of
 * GOOD_FLOPS. */
struct conditions conditions_observe(const struct status_page *status_page, int cpu_threads,
                                     const struct grid_costs *pooled);

/* Returns the conditions for METHOD_RULE, which are the same on every node: the rates of the GPU's
 * model, and `ranks` ranks that all call at once. A NULL `gpu` stands for one that no model
 * beats. */
struct conditions conditions_nominal(const struct gpu *gpu, int cpu_threads, int ranks,
                                     const struct grid_costs *pooled);

/* A pure function. It sets total_ns equal to model_ns. */
struct estimate estimate_make(const struct call *call, const struct conditions *conditions);
