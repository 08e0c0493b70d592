/* Launches steps and notices when they finish or hang. Each stream keeps a ring of its steps. The
 * device writes how many it has finished to host memory, so that polling costs no driver call. */
#include "server/streams.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/parse.h"
#include "server/sharing.h"

/* A step counts as hung once it has taken BLASMUX_TIMEOUT plus this many times the estimate of all
 * work in flight. For a solve the latter is multiplied by `most_solves`, since solves that slowed
 * it may have ended and left the estimate. */
enum { SLOWNESS_ALLOWED = 20 };

static struct stream {
    /* Counts of steps: queued, followed by a completion mark, and finished. */
    uint32_t launched, marked, completed;
    uint64_t chosen; /* stream_choose's counter when it last chose this stream */
    /* How long the oldest step in flight has been the oldest. */
    int64_t waited_ns;
    int most_solves; /* the most solves that have run at once in that time */
    /* Whether the stream has ever had a run, and how many are in flight. */
    bool has_computed;
    int kernels;
    struct launched_step steps[STREAM_DEPTH];
} streams[STREAM_LIMIT];

/* The estimated time of all steps in flight. */
static int64_t in_flight_ns;
/* How many streams have runs in flight, and for `blasmux status` the peak numbers of those streams
 * and of solves. */
static int computing, most_computing, most_solves;

static int stream_count(void)
{
    return STREAM_COMPUTE + 2 * (int)server.settings->streams;
}

int stream_load(int stream)
{
    return (int)(streams[stream].launched - streams[stream].completed);
}

struct solver_load streams_solver_load(void)
{
    struct solver_load load = {0};
    for (int stream = STREAM_SOLVER; stream_is_for_solver(stream); stream++) {
        if (!stream_load(stream))
            continue;
        const struct launched_step *step =
            &streams[stream].steps[streams[stream].completed % STREAM_DEPTH];
        load.steps++;
        load.longest_ns = max64(load.longest_ns, step->cost_ns);
        load.has_alone_step |= (step->client->request.flags & REQUEST_ALONE) != 0;
    }
    return load;
}

int stream_choose(int first, int count)
{
    static uint64_t turn;
    int best = first;
    for (int i = first + 1; i < first + count; i++)
        if (stream_load(i) < stream_load(best) ||
            (stream_load(i) == stream_load(best) && streams[i].chosen < streams[best].chosen))
            best = i;
    streams[best].chosen = ++turn;
    return best;
}

static _Noreturn void device_abandon(void)
{
    log_write(LOG_ERROR, "the GPU has failed: %s", device->trouble());
    server_abandon(REASON_DEVICE_ERROR);
}

static void device_check(void)
{
    if (device->check() != 0)
        device_abandon();
}

static enum reason work_enqueue(int stream, const struct launched_step *step,
                                const struct work *work, int slot)
{
    int64_t flags = step->client->request.flags;
    bool timed = flags & REQUEST_TIMED;
    int error = timed ? device->stamp(stream, 2 * slot) : 0;
    if (!error && step->queue == QUEUE_RUN)
        error = device->run(stream, &work->call,
                            (flags & REQUEST_TF32) && type_is_single(work->call.type));
    else if (!error && work->transfer.width)
        error = device->copy(stream, &work->transfer);
    if (!error && timed)
        error = device->stamp(stream, 2 * slot + 1);
    if (!error)
        return REASON_NONE;
    log_write(LOG_WARN, "the GPU refused a step of process %d: %s", step->client->pid,
              device->trouble());
    device_check();
    return error == -ENOMEM ? REASON_NO_MEMORY : REASON_DEVICE_ERROR;
}

static void stream_record(int stream, struct launched_step step)
{
    struct stream *own = &streams[stream];
    own->steps[own->launched++ % STREAM_DEPTH] = step;
    in_flight_ns += step.cost_ns;
    if (step.queue == QUEUE_RUN && own->kernels++ == 0) {
        own->has_computed = true;
        most_computing = (int)max64(most_computing, ++computing);
    }
}

void stream_launch(int stream, struct launched_step step, const struct work *work)
{
    step.outcome =
        work_enqueue(stream, &step, work, (int)(streams[stream].launched % STREAM_DEPTH));
    stream_record(stream, step);
}

void stream_launch_task(int stream, struct launched_step step, const struct solver_task *task)
{
    server.status_page->solving[stream - STREAM_SOLVER] = step.client->request.tag;
    sharing_task_begins(step.client, task, stream);
    solver_begin(stream, task);
    stream_record(stream, step);
    most_solves = (int)max64(most_solves, streams_solver_load().steps);
}

void stream_mark(int stream)
{
    struct stream *own = &streams[stream];
    if (own->marked == own->launched)
        return;
    own->marked = own->launched;
    if (device->mark(stream, own->marked) != 0)
        device_abandon();
}

static struct launched_step stream_complete(int stream)
{
    struct stream *own = &streams[stream];
    int slot = (int)(own->completed++ % STREAM_DEPTH);
    struct launched_step step = own->steps[slot];
    struct span span = {.stream = stream};
    bool timed = step.client->request.flags & REQUEST_TIMED;
    if (stream_is_for_solver(stream)) {
        struct solver_result result = solver_result(stream);
        sharing_task_ends(step.client, &result);
        span = (struct span){result.start_ns, result.end_ns, stream};
        step.client->channel->count = result.count;
        step.outcome = result.reason;
        if (server.wants_to_unpin)
            server_wake_listener();
        if (reason_rows[step.outcome].is_fault)
            device_check();
        server.status_page->solving[stream - STREAM_SOLVER] = 0;
    } else if (timed && step.outcome == REASON_NONE) {
        span.start_ns = device->stamp_ns(stream, 2 * slot);
        span.end_ns = device->stamp_ns(stream, 2 * slot + 1);
    }
    if (timed)
        step.client->channel->spans[step.queue][step.index % RING_STEPS] = span;
    own->waited_ns = own->most_solves = 0;
    in_flight_ns -= step.cost_ns;
    if (step.queue == QUEUE_RUN && --own->kernels == 0)
        computing--;
    return step;
}

int streams_poll(void (*complete)(const struct launched_step *step))
{
    int completed = 0;
    for (int stream = 0, count = stream_count(); stream < count; stream++) {
        if (!stream_load(stream))
            continue;
        uint32_t passed = stream_is_for_solver(stream)
                              ? streams[stream].completed + solver_is_idle(stream)
                              : device->marked(stream);
        for (; (int32_t)(passed - streams[stream].completed) > 0; completed++) {
            struct launched_step step = stream_complete(stream);
            complete(&step);
        }
    }
    return completed;
}

void streams_check_health(int64_t elapsed_ns)
{
    int solves = streams_solver_load().steps;
    int64_t longest_ns = 0;
    bool has_hung = false;
    for (int stream = 0; stream < stream_count(); stream++) {
        struct stream *own = &streams[stream];
        if (!stream_load(stream))
            continue;
        own->waited_ns += elapsed_ns;
        own->most_solves = (int)max64(own->most_solves, stream_is_for_solver(stream) ? solves : 1);
        longest_ns = max64(longest_ns, own->waited_ns);
        has_hung |= own->waited_ns > server.settings->timeout_ns +
                                         SLOWNESS_ALLOWED * in_flight_ns * own->most_solves;
    }
    if (longest_ns > 5 * MILLISECOND)
        device_check();
    if (has_hung) {
        char text[QUANTITY_TEXT_BYTES];
        log_write(LOG_ERROR, "the GPU has hung: a step has not finished in %s",
                  format_duration(longest_ns, text));
        server_abandon(REASON_DEVICE_ERROR);
    }
}

void streams_describe(struct status *status)
{
    status->streams = server.settings->streams;
    status->most_kernels = most_computing;
    status->most_solves = most_solves;
    for (int stream = 0; stream < stream_count(); stream++)
        status->streams_used += streams[stream].has_computed;
}
