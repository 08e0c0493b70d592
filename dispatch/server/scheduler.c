/* Chooses the steps that go to the device next. A step is launched only when every step that it
 * depends on has finished, or is ahead of it on the same stream. So nothing on the device ever
 * waits for a client or for another stream.
 *
 * Large calls share the upload and download streams by fair queueing: the client with the least
 * `served_ns` goes first, and the streams' queues are kept short. An express call puts all its
 * steps on one stream of high priority.
 *
 * There is one exception to the order: a LAPACK result may be downloaded while its driver is still
 * checking it. The client learns of those downloads only once the check has passed. */
#include "server/scheduler.h"

#include <string.h>

#include "protocol/cost.h"
#include "server/calls.h"
#include "server/sharing.h"
#include "server/solver_choice.h"
#include "server/streams.h"

/* How many steps may be in flight on a link stream, and how many runs for one call. That is enough
 * to hide the engine's reaction time, and few enough for a new call to get in soon. LONE_ is for a
 * single client, which delays nobody. CROWDED_ is for over CROWDED_CALLS calls, when the engine may
 * have to wait for a core. */
enum { LINK_DEPTH = 3, LONE_LINK_DEPTH = 6, CROWDED_LINK_DEPTH = 12, CROWDED_CALLS = 4 };
enum { RUN_DEPTH = 3, LONE_RUN_DEPTH = 6 };

static bool call_is_express(const struct client *client)
{
    return client->request.flags & REQUEST_EXPRESS;
}

static bool call_is_solving(const struct client *client)
{
    return stream_is_for_solver(client->stream);
}

static void done_publish(struct client *client, enum queue queue)
{
    atomic_store_explicit(&client->channel->done[queue], client->queues[queue].done,
                          memory_order_release);
    client->must_notify = true;
}

/* Accounts for a finished step. The queue's `done` advances only over steps that have all finished,
 * since streams finish out of order. */
static void step_complete(const struct launched_step *launched)
{
    struct client *client = launched->client;
    struct progress *progress = &client->queues[launched->queue];
    bool has_solved = call_is_solving(client) && launched->queue == QUEUE_RUN;
    if (--client->steps_in_flight == 0 || has_solved)
        client->stream = -1;
    if (launched->outcome != REASON_NONE)
        call_fail(client, launched->outcome);
    if (client->phase != PHASE_RUNNING || launched->is_comparison)
        return;
    client->remaining_ns -= launched->cost_ns;
    progress->finished |= UINT64_C(1) << launched->index % RING_STEPS;
    while (progress->finished >> progress->done % RING_STEPS & 1)
        progress->finished &= ~(UINT64_C(1) << progress->done++ % RING_STEPS);
    if (!call_is_solving(client))
        done_publish(client, launched->queue);
    if (has_solved)
        done_publish(client, QUEUE_DOWNLOAD);
}

/* Copies the queue's next step out of shared memory, and checks the copy. Returns whether
 * progress->next now holds it. */
static bool step_fetch(struct client *client, enum queue queue)
{
    struct progress *progress = &client->queues[queue];
    struct channel *channel = client->channel;
    uint32_t posted = atomic_load_explicit(&channel->posted[queue], memory_order_acquire);
    if (posted <= progress->issued || progress->issued - progress->done >= RING_STEPS)
        return false;
    struct step step;
    memcpy(&step, &channel->steps[queue][progress->issued % RING_STEPS], sizeof step);
    /* As in a seqlock's reader: the fence orders the copy before the load of `call`. If that has
     * changed, the client has given up, and the step may belong to its next call. */
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load_explicit(&channel->call, memory_order_relaxed) != client->call)
        return false;
    struct bounds bounds = {client->grant.base, client->request.bytes, client->regions,
                            client->request.flags & REQUEST_SOLVE};
    const char *fault = check_step(&step, queue, &bounds, &progress->next);
    if (fault)
        client_drop(client, REASON_DEVICE_ERROR, fault);
    progress->has_next = !fault;
    return !fault;
}

static bool step_is_ready(struct client *client, enum queue queue)
{
    bool is_solving = call_is_solving(client);
    /* Equal calls may still copy the outputs of a shared solve, so no upload or run may overwrite
     * them. */
    bool only_downloads = is_solving || client->sharing.role == SHARING_SOLVES;
    if (client->phase != PHASE_RUNNING || (only_downloads && queue != QUEUE_DOWNLOAD) ||
        (is_solving && !solver_outputs_are_final(client->stream)) ||
        !(client->queues[queue].has_next || step_fetch(client, queue)))
        return false;
    for (enum queue other = 0; other < QUEUE_COUNT; other++) {
        const struct progress *progress = &client->queues[other];
        if (client->queues[queue].next.after[other] >
            (call_is_express(client) || (is_solving && other == QUEUE_RUN) ? progress->issued
                                                                           : progress->done))
            return false;
    }
    return true;
}

static void totals_add(struct totals *totals, enum queue queue, const struct work *work)
{
    if (queue == QUEUE_RUN)
        totals->flops += call_flops(&work->call);
    else
        *(queue == QUEUE_UPLOAD ? &totals->upload_bytes : &totals->download_bytes) +=
            work->transfer.width * work->transfer.height;
    if (work->to_staging)
        totals->download_bytes += (int64_t)call_bytes(&work->call, true);
}

static void step_launch(struct client *client, enum queue queue, int stream)
{
    const struct rates *rates = &server.status_page->rates;
    struct progress *progress = &client->queues[queue];
    const struct work *work = &progress->next;
    double cost_ns = queue == QUEUE_RUN
                         ? cost_kernel_ns(rates, &work->call)
                         : (double)(work->transfer.width * work->transfer.height) /
                               (queue == QUEUE_UPLOAD ? rates->upload : rates->download);
    totals_add(&client->totals, queue, work);
    totals_add(&server.totals, queue, work);
    client->served_ns += (int64_t)cost_ns;
    client->steps_in_flight++;
    progress->has_next = false;
    stream_launch(
        stream, (struct launched_step){client, queue, progress->issued++, (int64_t)cost_ns}, work);
}

static bool express_launch(struct client *client)
{
    int count = (int)server.settings->streams;
    bool moved = false;
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++) {
        while (step_is_ready(client, queue)) {
            if (!client->steps_in_flight)
                client->stream = stream_choose(STREAM_COMPUTE + count, count);
            if (stream_load(client->stream) == STREAM_DEPTH)
                break;
            /* Each download gets a mark of its own, so that the client unpacks it during the
             * next. */
            bool announced = queue == QUEUE_DOWNLOAD && client->queues[queue].next.transfer.width;
            step_launch(client, queue, client->stream);
            if (announced)
                stream_mark(client->stream);
            moved = true;
        }
    }
    if (moved)
        stream_mark(client->stream);
    return moved;
}

/* The least loaded upload or download stream, or -1 if its queue is full. */
static int link_stream(enum queue queue)
{
    int stream =
        stream_choose(queue == QUEUE_UPLOAD ? STREAM_UPLOAD : STREAM_DOWNLOAD, LINK_STREAMS);
    int depth = server.active > CROWDED_CALLS   ? CROWDED_LINK_DEPTH
                : server.status_page->crowd > 1 ? LINK_DEPTH
                                                : LONE_LINK_DEPTH;
    return stream_load(stream) < depth ? stream : -1;
}

static bool call_runs_alone(const struct client *client)
{
    return client->request.flags & REQUEST_ALONE;
}

/* The stream for the client's next run. A chain's runs stay on one stream while any is in flight,
 * which keeps them in order. Returns -1 if too many are in flight, or if the run is a LAPACK
 * step. */
static int run_stream(struct client *client)
{
    const struct progress *runs = &client->queues[QUEUE_RUN];
    uint32_t runs_in_flight = runs->issued - runs->done;
    if (call_is_whole(&runs->next.call))
        return -1;
    if (runs_in_flight >= (server.status_page->crowd > 1 ? RUN_DEPTH : LONE_RUN_DEPTH))
        return -1;
    int stream = runs_in_flight && !runs->next.begins_chain
                     ? client->stream
                     : stream_choose(STREAM_COMPUTE, (int)server.settings->streams);
    return stream_load(stream) < LONE_RUN_DEPTH ? stream : -1;
}

/* Launches one step of the least served client that has one ready. */
static bool bulk_launch(enum queue queue)
{
    int stream = queue == QUEUE_RUN ? 0 : link_stream(queue);
    if (stream < 0)
        return false;
    struct client *chosen = NULL;
    for (int i = 0; i < server.client_count; i++) {
        struct client *client = server.clients[i];
        if (client->phase == PHASE_RUNNING && !call_is_express(client) &&
            (!chosen || client->served_ns < chosen->served_ns) && step_is_ready(client, queue) &&
            (queue != QUEUE_RUN || run_stream(client) >= 0))
            chosen = client;
    }
    if (!chosen)
        return false;
    if (queue == QUEUE_RUN)
        stream = chosen->stream = run_stream(chosen);
    step_launch(chosen, queue, stream);
    stream_mark(stream);
    return true;
}

/* A client's task that is ready for a solver. */
struct ready_task {
    struct client *client;
    struct solver_task task;
    int64_t cost_ns;
    int stream; /* -1 if it must wait */
};

static bool task_find(struct client *client, struct ready_task *ready)
{
    const struct call *call = &client->queues[QUEUE_RUN].next.call;
    if (client->steps_in_flight || !step_is_ready(client, QUEUE_RUN) || !call_is_whole(call) ||
        !sharing_next_task(client, call, &ready->task, &ready->cost_ns))
        return false;
    ready->client = client;
    ready->stream = solver_choose(ready->cost_ns, call_runs_alone(client));
    return true;
}

static void task_launch(const struct ready_task *ready)
{
    struct client *client = ready->client;
    struct progress *runs = &client->queues[QUEUE_RUN];
    enum solver_task_kind kind = ready->task.kind;
    struct launched_step launched = {client, QUEUE_RUN, runs->issued, ready->cost_ns,
                                     .is_comparison = kind == TASK_COMPARE};
    if (kind == TASK_SOLVE || kind == TASK_SAVE_AND_SOLVE) {
        totals_add(&client->totals, QUEUE_RUN, &runs->next);
        totals_add(&server.totals, QUEUE_RUN, &runs->next);
    }
    if (!launched.is_comparison) {
        runs->issued++;
        runs->has_next = false;
    }
    client->served_ns += ready->cost_ns;
    client->steps_in_flight++;
    client->stream = ready->stream;
    stream_launch_task(ready->stream, launched, &ready->task);
}

/* Launches the task of the least served client for which a solver is free, and tells clients
 * without a free solver that they are queued. Returns whether it launched a task. */
static bool tasks_launch(void)
{
    struct ready_task chosen;
    chosen.client = NULL;
    bool alone_step_waits = false;
    for (int i = 0; i < server.client_count; i++) {
        struct client *client = server.clients[i];
        if (client->phase != PHASE_RUNNING || !(client->request.flags & REQUEST_SOLVE))
            continue;
        struct ready_task ready;
        bool is_ready = task_find(client, &ready);
        bool waits = is_ready && ready.stream < 0;
        if (waits)
            solver_request(ready.cost_ns, call_runs_alone(client));
        else if (is_ready && (!chosen.client || client->served_ns < chosen.client->served_ns))
            chosen = ready;
        alone_step_waits |= waits && call_runs_alone(client);
        call_announce(client, waits && streams_solver_load().steps);
    }
    server.alone_step_waits = alone_step_waits;
    if (chosen.client)
        task_launch(&chosen);
    return chosen.client != NULL;
}

static bool steps_complete(void)
{
    bool completed = streams_poll(step_complete) > 0;
    calls_notify();
    return completed;
}

bool scheduler_pass(void)
{
    static unsigned turn;
    bool moved = steps_complete();
    turn++;
    for (int i = 0; i < server.client_count; i++) {
        struct client *client =
            server.clients[(turn + (unsigned)i) % (unsigned)server.client_count];
        if (client->phase == PHASE_RUNNING && call_is_express(client) && express_launch(client)) {
            moved = true;
            steps_complete();
        }
    }
    for (int round = 0; round < LINK_STREAMS; round++)
        for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
            moved |= bulk_launch(queue);
    return tasks_launch() || moved;
}
