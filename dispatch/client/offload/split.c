/* Deals the unfinished tiles to the lanes, in rounds. A lane that fails is out for the rest of the
 * call. */
#include "client/offload/split.h"

#include "client/offload/offload.h"

#define NAP_NS (20 * MICROSECOND)

/* A lane that was left behind rests for this many times the time that it cost. */
enum { BACKOFF_FACTOR = 16 };

struct lane {
    struct client_context *context;
    bool is_running;
    int64_t elements;       /* of C, that it is to compute in this round */
    struct outcome outcome; /* of all that it has done */
};

static void lane_end(struct lane *lane)
{
    lane->is_running = false;
    outcome_add(&lane->outcome, offload_end(lane->context));
}

/* A lane gives up its tiles if it has not got its GPU in the time that a finished lane took, or has
 * not finished in twice that. A larger share than that lane's gets more time, in proportion. */
static bool lane_is_behind(const struct lane *lane, int64_t spent_ns, const struct lane *finished,
                           int64_t finished_ns)
{
    double expected_ns =
        (double)finished_ns * greater((double)lane->elements / (double)finished->elements, 1);
    return (double)(spent_ns - TOLERATED_SILENCE_NS) >
           (offload_is_granted(lane->context) ? 2 : 1) * expected_ns;
}

/* Until no lane runs. */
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
                lane->context->rest_until_ns = clock_now_ns() + BACKOFF_FACTOR * spent_ns;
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
            offload_conclude(lanes[i].context, lanes[i].outcome);
            lanes[i] = lanes[--count];
        }
    }
    for (int i = 0; i < count; i++) {
        outcome_add(&outcome, lanes[i].outcome);
        offload_conclude(lanes[i].context, lanes[i].outcome);
    }
    return outcome;
}
