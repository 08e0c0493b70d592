/* A step takes any free solver but STREAM_SHORT_SOLVER, which is reserved for a short step: one
 * that is MUCH_SHORTER times shorter than the longest running step. That stream has high priority,
 * so long solves delay neither a short solve nor its kernels.
 *
 * Unpinning, and a step that must run alone, need all solvers idle. While either waits, only short
 * steps start. Neither starves, since no step counts as short once the long ones have ended. */
#include "server/solver_choice.h"

#include "server/solver.h"
#include "server/streams.h"

/* What a solver's handles and workspaces take on an H200, outside the limit on calls' memory. The
 * solvers after the first may together take an eighth of the GPU's memory. */
#define SOLVER_DEVICE_BYTES (200 * MIB)

enum { MUCH_SHORTER = 4 };

/* The solvers that a step may use: `count` of them from STREAM_SOLVER on and, if it `is_short`,
 * STREAM_SHORT_SOLVER. */
struct solver_set {
    int count;
    bool is_short;
};

static struct solver_set solvers_allowed(int64_t cost_ns, bool runs_alone)
{
    struct solver_load load = streams_solver_load();
    if (server.unpinning || load.has_alone_step)
        return (struct solver_set){0};
    if (runs_alone)
        return (struct solver_set){!load.steps};
    bool is_short = cost_ns < load.longest_ns / MUCH_SHORTER;
    if (!is_short && (server.wants_to_unpin || server.alone_step_waits))
        return (struct solver_set){0};
    int64_t affordable = server.gpu.memory_bytes / 8 / SOLVER_DEVICE_BYTES;
    return (struct solver_set){(int)clamp64(affordable, 1, SOLVERS - 1), is_short};
}

/* The stream of the first allowed solver for which `suits` holds, or -1. */
static int solver_find(struct solver_set allowed, bool (*suits)(int stream))
{
    if (allowed.is_short && suits(STREAM_SHORT_SOLVER))
        return STREAM_SHORT_SOLVER;
    for (int stream = STREAM_SOLVER; stream < STREAM_SOLVER + allowed.count; stream++)
        if (suits(stream))
            return stream;
    return -1;
}

static bool solver_is_free(int stream)
{
    return solver_is_open(stream) && !stream_load(stream);
}

static bool solver_is_closed(int stream)
{
    return !solver_is_open(stream);
}

int solver_choose(int64_t cost_ns, bool runs_alone)
{
    return solver_find(solvers_allowed(cost_ns, runs_alone), solver_is_free);
}

void solver_request(int64_t cost_ns, bool runs_alone)
{
    int stream = solver_find(solvers_allowed(cost_ns, runs_alone), solver_is_closed);
    if (stream >= 0)
        solver_open(stream);
}
