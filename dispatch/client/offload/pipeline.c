/* Has the planner emit steps only as the queues have room, so that host memory is bounded for any
 * call. It also opens and ends the call on the channel, and follows the server's answers. */
#include "client/offload/pipeline.h"

#include "client/job/fingerprint.h"
#include "client/offload/crashes.h"
#include "client/offload/queues.h"
#include "client/offload/screen.h"
#include "client/plan/planner.h"
#include "client/plan/whole.h"
#include "protocol/cost.h"

/* Up to this size of C, a kernel that writes straight to staging is faster than a download. Such a
 * kernel uses the link less well, so the limit is lower when many clients share the link. */
#define DIRECT_BYTES (2 * MIB)
#define CROWDED_DIRECT_BYTES (512 * KIB)

/* Reads the server's answer to this call and notes a grant. Returns REASON_NONE to go on, or the
 * reason to give up: the server's own, or REASON_BUSY once the request's time to wait is over. */
static enum reason answer_read(struct pipeline *pipeline)
{
    uint64_t answer =
        atomic_load_explicit(&pipeline->connection->channel->answer, memory_order_acquire);
    bool answered = answer >> 32 == pipeline->connection->call;
    enum reason reason = answered ? reason_from_server((uint32_t)answer) : REASON_BUSY;
    if (reason != REASON_BUSY) {
        pipeline->outcome.granted |= reason != REASON_NO_MEMORY && reason != REASON_SERVER_DIED;
        pipeline->waiting_since_ns = 0;
        return reason;
    }
    if (!pipeline->waiting_since_ns)
        pipeline->waiting_since_ns = clock_now_ns();
    const struct plan *plan = &pipeline->plan;
    /* A call that is queued for more memory than the server offers is planned again in less, if it
     * can be. See plan_retry. */
    if (answered &&
        plan->device_bytes >
            max64(pipeline->connection->status_page->memory_offer_bytes, plan->least_bytes))
        return REASON_TOO_LARGE;
    /* A server's first answer to a LAPACK call waits for cuSOLVER to load. That does not count as
     * queueing: only the time for which the server's heartbeat has stood still is limited. */
    if (!answered && call_is_whole(plan->call)) {
        pipeline->waiting_since_ns = 0;
        return pipeline->wait.silence.waited_ns > pipeline->request.unanswered_ns ? REASON_BUSY
                                                                                  : REASON_NONE;
    }
    int64_t allowed_ns = answered ? pipeline->request.queued_ns : pipeline->request.unanswered_ns;
    return allowed_ns < FOREVER && clock_now_ns() - pipeline->waiting_since_ns > allowed_ns
               ? REASON_BUSY
               : REASON_NONE;
}

static enum reason event_wait(struct pipeline *pipeline, uint32_t event_count, bool may_sleep)
{
    return may_sleep ? connection_wait(pipeline->connection, &pipeline->wait, event_count,
                                       queues_are_copying(pipeline))
                     : connection_watch(pipeline->connection, &pipeline->wait);
}

/* One iteration of the event loop: advances the queues, copies a chunk on this thread, and waits if
 * neither was possible. A failure is left in the outcome's reason. */
static void pipeline_poll(struct pipeline *pipeline, bool may_sleep)
{
    struct connection *connection = pipeline->connection;
    uint32_t event_count = connection->channel->event_count;
    enum reason reason = answer_read(pipeline);
    if (!reason) {
        bool moved = queues_advance(pipeline);
        connection_wake_server(connection);
        if (pipeline->outcome.reason)
            reason = pipeline->outcome.reason;
        else if (copy_workers_work(pipeline->workers) || moved)
            pipeline->wait.since_ns = pipeline->wait.silence.last_ns = 0;
        else
            reason = event_wait(pipeline, event_count, may_sleep);
        /* A server that has hung up may have left a more exact reason in its answer. */
        enum reason given = reason ? answer_read(pipeline) : REASON_NONE;
        reason = reason_rows[given].is_fault ? given : reason;
    }
    pipeline->outcome.reason = reason;
    pipeline->sink.stopped = reason != REASON_NONE;
}

/* The sink's callbacks. If one part of the plan has more than LOOKAHEAD steps, they poll the
 * pipeline until the queue has room again. */
static void piece_enqueue(struct sink *sink, enum queue queue, const struct plan_piece *piece)
{
    struct pipeline *pipeline = sink->receiver;
    struct staging_ring *ring = queue == QUEUE_UPLOAD ? &pipeline->up : &pipeline->down;
    while (!pipeline->outcome.reason && ring->emitted - ring->retired == LOOKAHEAD)
        pipeline_poll(pipeline, true);
    if (!pipeline->outcome.reason)
        ring->pieces[ring->emitted++ % LOOKAHEAD] = *piece;
}

static void run_enqueue(struct sink *sink, const struct step *step)
{
    struct pipeline *pipeline = sink->receiver;
    while (!pipeline->outcome.reason && pipeline->runs_emitted - pipeline->runs_posted == LOOKAHEAD)
        pipeline_poll(pipeline, true);
    if (!pipeline->outcome.reason)
        pipeline->runs[pipeline->runs_emitted++ % LOOKAHEAD] = *step;
}

/* Whether the next part may be emitted: every queue is under half full, and any inputs that await
 * screening have all been packed. */
static bool plan_has_room(const struct pipeline *pipeline)
{
    const struct staging_ring *up = &pipeline->up;
    const struct staging_ring *down = &pipeline->down;
    return max64(max64(up->emitted - up->retired, down->emitted - down->retired),
                 pipeline->runs_emitted - pipeline->runs_posted) < LOOKAHEAD / 2 &&
           !(pipeline->sink.awaits_screening && up->posted < up->emitted);
}

static void plan_feed(struct pipeline *pipeline)
{
    while (pipeline->planning && !pipeline->outcome.reason && plan_has_room(pipeline)) {
        if (pipeline->sink.awaits_screening && !pipeline->request.pooled_outputs &&
            !screen_passes(pipeline->plan.call, pipeline->exponents))
            pipeline->outcome.reason = REASON_NOT_FINITE;
        else
            pipeline->planning = plan_emit_part(&pipeline->plan, &pipeline->sink);
    }
}

/* After an abandoned call the device may still write to staging. Returns true once the server has
 * acknowledged that call's end in `ended`, or if there was no such call. Otherwise it waits
 * briefly, and may set the outcome's reason. */
static bool abandoned_call_drain(struct pipeline *pipeline)
{
    struct connection *connection = pipeline->connection;
    if (!connection->abandoned)
        return true;
    uint32_t event_count = connection->channel->event_count;
    if (atomic_load_explicit(&connection->channel->ended, memory_order_acquire) ==
        connection->call) {
        connection->abandoned = false;
        return true;
    }
    connection_wake_server(connection);
    pipeline->outcome.reason =
        clock_now_ns() - pipeline->waiting_since_ns > pipeline->request.queued_ns
            ? REASON_BUSY
            : event_wait(pipeline, event_count, !pipeline->request.other_lanes);
    return false;
}

/* Writes the request and makes the channel's `call` odd, which announces it. See
 * protocol/wire.h. */
static void call_open(struct pipeline *pipeline)
{
    const struct plan *plan = &pipeline->plan;
    struct connection *connection = pipeline->connection;
    struct channel *channel = connection->channel;
    const struct rates *rates = &connection->status_page->rates;
    double link_ns = cost_link_ns(rates, plan->upload_bytes, call_bytes(plan->call, true));
    double kernel_ns = cost_kernel_ns(rates, plan->call);
    /* As for a seqlock's writer: orders the even `call` that pipeline_stop stored before the stores
     * below, so that the server cannot take them for part of the previous call. */
    atomic_thread_fence(memory_order_release);
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
        atomic_store_explicit(&channel->posted[queue], 0, memory_order_relaxed);
    channel->request = (struct request){
        plan->device_bytes, min64((int64_t)(link_ns + kernel_ns), 3600 * SECOND),
        (plan->express ? REQUEST_EXPRESS : 0) | (settings_get()->tf32 ? REQUEST_TF32 : 0) |
            (pipeline->trace.out ? REQUEST_TIMED : 0) |
            (call_is_whole(plan->call) ? REQUEST_SOLVE : 0)};
    if (call_is_whole(plan->call)) {
        channel->solve = whole_plan_describe(plan);
        channel->request.flags |= pipeline->request.runs_alone ? REQUEST_ALONE : 0;
        channel->request.tag = crashes_tag(plan->call);
        channel->request.fingerprint = fingerprint_of(plan->call);
    }
    channel->call = ++connection->call;
    pipeline->is_open = true;
    connection_wake_server(connection);
}

/* Lets a small call's one kernel write C straight to staging. The plan must have been emitted whole
 * before anything was posted, and must want all of C. C is as well aligned in staging as in a
 * grant, so cuBLAS chooses the same kernel. */
static void direct_consider(struct pipeline *pipeline)
{
    const struct plan *plan = &pipeline->plan;
    struct wire_run *run = &pipeline->runs[0].run;
    pipeline->direct =
        plan->express && !pipeline->request.pooled_outputs && !pipeline->planning &&
        pipeline->runs_emitted == 1 && operations[run->op].writes_host &&
        pipeline->down.emitted == 1 && pipeline->down.pieces[0].block.cols == plan->call->n &&
        plan->slot_bytes[SLOT_OUTPUT] <= (pipeline->crowded ? CROWDED_DIRECT_BYTES : DIRECT_BYTES);
    if (pipeline->direct) {
        run->to_staging = true;
        run->offset[OPERAND_C] = pipeline->down.base;
    }
}

void pipeline_start(struct pipeline *pipeline)
{
    pipeline->outcome = (struct outcome){0};
    pipeline->wait = (struct wait_state){0};
    pipeline->is_open = pipeline->direct = false;
    pipeline->quietness = QUIETNESS_UNKNOWN;
    pipeline->planning = true;
    pipeline->waiting_since_ns = clock_now_ns();
    pipeline->sink.copy = piece_enqueue;
    pipeline->sink.run = run_enqueue;
    pipeline->sink.receiver = pipeline;
    queues_reset(pipeline);
    plan_rewind(&pipeline->plan, &pipeline->sink);
}

bool pipeline_advance(struct pipeline *pipeline)
{
    if (pipeline->is_open) {
        pipeline_poll(pipeline, !pipeline->request.other_lanes);
        plan_feed(pipeline);
    } else if (abandoned_call_drain(pipeline)) {
        trace_begin(&pipeline->trace, pipeline->plan.call);
        call_open(pipeline);
        plan_feed(pipeline);
        direct_consider(pipeline);
    }
    return !pipeline->outcome.reason && !pipeline_is_finished(pipeline);
}

bool pipeline_is_finished(const struct pipeline *pipeline)
{
    return !pipeline->planning && pipeline->down.retired == pipeline->down.emitted;
}

void pipeline_stop(struct pipeline *pipeline)
{
    struct connection *connection = pipeline->connection;
    if (!pipeline->is_open)
        return;
    pipeline->is_open = false;
    pipeline->outcome.count = pipeline->results.count;
    connection->abandoned = pipeline->planning || pipeline->down.arrived < pipeline->down.emitted ||
                            pipeline->outcome.reason;
    atomic_store_explicit(&connection->channel->call, ++connection->call, memory_order_release);
    queues_finish_copies(pipeline);
    trace_end(&pipeline->trace);
}
