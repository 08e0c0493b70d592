/* Weighs the gains that a process has missed against the cost of connecting. */
#include "client/route/connecting.h"

#include "routines/parts.h"
#include "routines/validate.h"

/* Connecting disturbs the program, so it waits until the GPU would have saved this much. */
#define WORTH_CONNECTING_NS 1e7
/* The server takes about this long to make a channel, and packed ranks all wait out each one. */
#define CHANNEL_NS 2e7
/* The GPUs are not counted until we connect. A node with more ranks is taken to have several. */
#define RANKS_PER_GPU 16

/* How long the CPU works between two looks for a server that is starting. */
#define PANEL_NS 1e8
/* Each panel reads the whole of one operand again, which slows down a narrower one. */
enum { NARROWEST_PANEL = 512 };

int model_head_start_panels(const struct call *call, const struct estimate *estimate)
{
    if (call_is_whole(call) || call_overlaps(call))
        return 0;
    int64_t count = min64(panels_length(call) / NARROWEST_PANEL,
                          (int64_t)(estimate->total_ns[SIDE_CPU] / PANEL_NS));
    return count < 2 ? 0 : (int)count;
}

bool model_favours_connecting(const struct estimate *estimate)
{
    static _Atomic int64_t missed_ns;
    double ranks = (double)clamp64(estimate->packed_ranks, 1, RANKS_PER_GPU);
    double price_ns = estimate->packed_ranks ? CHANNEL_NS : WORTH_CONNECTING_NS;
    /* Packed ranks mostly call together, and go on when the last is served. And a CPU slower than
     * the arithmetic mostly means a crowded node, where the server would only add to the crowd.
     * Neither need be so: a little of the lone gain always counts, and a long job finds out. */
    double lone_ns = estimate->total_ns[SIDE_CPU] - estimate->total_ns[SIDE_GPU];
    double queue_ns = (ranks - 1) * greater(estimate->link_ns, estimate->kernel_ns);
    double stalled_ns = greater(estimate->total_ns[SIDE_CPU] - estimate->plain_ns[SIDE_CPU], 0);
    double gain_ns = greater(lone_ns - queue_ns - stalled_ns, lone_ns / ranks);
    double before_ns = (double)atomic_fetch_add(&missed_ns, (int64_t)gain_ns);
    /* A call that pays for a channel by itself seldom comes alone. */
    return gain_ns >= price_ns || before_ns + gain_ns >= ranks * price_ns;
}
