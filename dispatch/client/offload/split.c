/* Works in rounds: each distributes the unfinished tiles among the lanes and runs them all. A lane
 * that fails or falls behind is dropped for the rest of the call. */
#include "client/offload/split.h"

#include "client/offload/offload.h"

#define NAP_NS (20 * MICROSECOND)

/* A lane that fell behind gets no share of a split call for this many times the time that it
 * ran. */
enum { BACKOFF_FACTOR = 16 };

struct lane {
    struct client_context *context;
    bool is_running;
    int64_t elements;       /* of C, its share in this round */
    struct outcome outcome; /* summed over all rounds */
};

static void lane_end(struct lane *lane)
{
    lane->is_running = false;
    outcome_add(&lane->outcome, offload_end(lane->context));
}

/* Straggler detection. The expected time is `finished_ns`, which the lane `finished` took, scaled
 * up if this lane's share is larger. A lane is behind if it has no grant after the expected time,
 * or has not finished after twice that. */
static bool lane_is_behind(const struct lane *lane, int64_t spent_ns, const struct lane *finished,
                           int64_t finished_ns)
{
    double expected_ns =
        (double)finished_ns * greater((double)lane->elements / (double)finished->elements, 1);
    return (double)(spent_ns - TOLERATED_SILENCE_NS) >
           (offload_is_granted(lane->context) ? 2 : 1) * expected_ns;
}

/* Advances the running lanes round-robin, until each has finished, failed or fallen behind. */
static void lanes_drive(struct lane *lanes, int count)
{
    int64_t start_ns = clock_now_ns();
    const struct lane *finished = NULL; /* the last to succeed */
    int64_t finished_ns = 0;
    for (bool goes_on = true; goes_on;) {
        bool moved = false;
        goes_on = false;
        for (struct lane *lane = lanes; lane < lanes + count; lane++) {
            if (!lane->is_running)
                continue;
            int64_t spent_ns = clock_now_ns() - start_ns;
            if (!offload_advance(lane->context)) {
                lane_end(lane);
                if (!lane->outcome.reason) {
                    finished = lane;
                    finished_ns = spent_ns;
                }
            } else if (finished && lane_is_behind(lane, spent_ns, finished, finished_ns)) {
                lane_end(lane);
                lane->context->backoff_until_ns = clock_now_ns() + BACKOFF_FACTOR * spent_ns;
            }
            goes_on |= lane->is_running;
            moved |= !offload_is_waiting(lane->context);
        }
        if (goes_on && !moved)
            clock_nap(NAP_NS);
    }
}

/* Returns false if there was nothing left to do. */
static bool round_run(struct lane *lanes, int count, struct offload_request request)
{
    int64_t shares[MAX_LANES];
    int used = remainder_distribute(request.remainder, count, shares);
    request.other_lanes = used - 1;
    for (int i = 0; i < count && i < used; i++) {
        request.lane = (uint8_t)i;
        lanes[i].elements = shares[i];
        lanes[i].outcome.reason = offload_begin(lanes[i].context, &request);
        lanes[i].is_running = !lanes[i].outcome.reason;
    }
    lanes_drive(lanes, count);
    return used > 0;
}

struct outcome split_run(struct client_context *const *contexts, int count,
                         const struct offload_request *request)
{
    struct lane lanes[MAX_LANES];
    struct outcome outcome = {0};
    for (int i = 0; i < count; i++)
        lanes[i] = (struct lane){contexts[i]};
    while (count > 0 && round_run(lanes, count, *request)) {
        for (int i = count - 1; i >= 0; i--) {
            if (!lanes[i].outcome.reason)
                continue;
            outcome_add(&outcome, lanes[i].outcome);
            offload_return_context(lanes[i].context, lanes[i].outcome);
            lanes[i] = lanes[--count];
        }
    }
    for (int i = 0; i < count; i++) {
        outcome_add(&outcome, lanes[i].outcome);
        offload_return_context(lanes[i].context, lanes[i].outcome);
    }
    return outcome;
}
