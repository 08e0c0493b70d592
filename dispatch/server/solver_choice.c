/* A step takes any free solver, but the last is kept for one that is much shorter than some step
 * that is running. That solver's stream has high priority, so long solves hold up neither a short
 * one nor its kernels.
 *
 * Unpinning, and a step that must run alone, need all solvers idle. While either waits, only those
 * much shorter steps start, and there are none once the long ones have ended. */
#include "server/solver_choice.h"

#include "server/solver.h"
#include "server/streams.h"

/* What a solver's handles and workspaces take on an H200, outside the limit on calls' memory. Those
 * past the first may together have an eighth of the card. */
#define SOLVER_DEVICE_BYTES (200 * MIB)

enum { MUCH_SHORTER = 4 };

/* The solvers that a step may use: so many from STREAM_SOLVER on, and perhaps the last. */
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

/* The first of them, by preference, for which a condition holds, or -1. */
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
