/* Admission control. Device memory is granted first come, first served, with backfilling: a call
 * that fits may overtake the oldest waiting call, until that has waited for OVERTAKING_NS. */
#include "server/calls.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/sharing.h"
#include "server/solver.h"

#define OVERTAKING_NS (50 * MILLISECOND)
#define SILENCE_NS (100 * MILLISECOND)
/* The first measurement loads cuSOLVER, perhaps from a slow file system. */
#define SIZING_TIMEOUT_NS (120 * SECOND)
#define RECENT_CALL_NS (200 * MILLISECOND)
/* Fair queueing: a call starts with its `served_ns` within this, or its own estimate if that is
 * longer, of the least served running call's. So a client that has been idle cannot go first for
 * long. */
#define HEAD_START_NS (2 * MILLISECOND)

/* The client whose workspace the sizing thread is measuring, or NULL. */
static struct client *being_sized;

/* Whether the client's heartbeat has stopped, as when it is suspended. Memory granted to such a
 * client would lie unused until the timeout. */
static bool client_is_silent(const struct client *client)
{
    return client->silent_ns > SILENCE_NS;
}

static void client_answer(struct client *client, enum reason reason)
{
    /* Release: a client that reads this answer also sees the `done` counts that call_begin
     * zeroed. */
    atomic_store_explicit(&client->channel->answer, answer_make(client->call, reason),
                          memory_order_release);
    client->must_notify = true;
}

void call_fail(struct client *client, enum reason reason)
{
    if (client->phase == PHASE_IDLE || client->phase == PHASE_DRAINING)
        return;
    client_answer(client, reason);
    client->phase = PHASE_DRAINING;
}

void call_announce(struct client *client, bool queued)
{
    enum reason reason = queued ? REASON_BUSY : REASON_NONE;
    if (client->phase != PHASE_DRAINING &&
        client->channel->answer != answer_make(client->call, reason))
        client_answer(client, reason);
}

void client_drop(struct client *client, enum reason reason, const char *why)
{
    log_write(LOG_WARN, "dropping a channel of process %d: %s", client->pid, why);
    call_fail(client, reason);
    client->gone = true;
}

/* Reuses the workspace size of the client's last LAPACK call if this one has the same description.
 * A difference in the struct's padding bytes only makes it measure again. */
static void workspace_size_reuse(struct client *client, const struct wire_run *solve)
{
    if (client->measured.workspace_bytes &&
        client->measured.request_bytes == client->request.bytes &&
        memcmp((const char *)&client->measured.solve, (const char *)solve, sizeof *solve) == 0) {
        client->workspace_bytes = client->measured.workspace_bytes;
        client->phase = PHASE_QUEUED;
        return;
    }
    memcpy(&client->measured.solve, solve, sizeof *solve);
    client->measured.request_bytes = client->request.bytes;
    client->measured.workspace_bytes = 0;
}

/* Acts on a new value of channel->call. An even value ends a call, and is acknowledged. An odd
 * value begins one, whose request is copied and checked. */
static void call_begin(struct client *client, uint32_t call, int64_t now_ns)
{
    client->call = call;
    if (call % 2 == 0) {
        atomic_store_explicit(&client->channel->ended, call, memory_order_release);
        client->must_notify = true;
        return;
    }
    struct wire_run solve;
    memcpy(&solve, &client->channel->solve, sizeof solve);
    memcpy(&client->request, &client->channel->request, sizeof client->request);
    /* Keeps the two copies above before all later reads, so that the server checks and uses only
     * those, and never reads the client's fields again. */
    atomic_thread_fence(memory_order_acquire);
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++) {
        struct progress *progress = &client->queues[queue];
        progress->issued = progress->done = 0;
        progress->finished = 0;
        progress->has_next = false;
        atomic_store_explicit(&client->channel->done[queue], 0, memory_order_relaxed);
    }
    bool solves = client->request.flags & REQUEST_SOLVE;
    client->phase = solves ? PHASE_SIZING : PHASE_QUEUED;
    client->workspace_bytes = 0;
    client->called_ns = now_ns;
    client->silent_ns = client->remaining_ns = 0;
    server.active++;
    const char *fault = check_request(&client->request);
    if (!fault && solves)
        fault = check_solve(&solve, client->request.bytes, &client->solve);
    if (fault) {
        client_drop(client, REASON_DEVICE_ERROR, fault);
        return;
    }
    client->remaining_ns = client->request.device_ns;
    if (solves)
        workspace_size_reuse(client, &solve);
}

static void call_end(struct client *client, int64_t now_ns)
{
    sharing_end(client);
    memory_release(&client->grant);
    if (being_sized == client)
        being_sized = NULL;
    client->phase = PHASE_IDLE;
    client->called_ns = server.busy_ns = now_ns;
    client->totals.calls++;
    server.totals.calls++;
    server.active--;
    if (client->gone || server.status_page->closed)
        server_wake_listener();
}

/* Ends and begins calls as channel->call says. Returns whether anything changed. */
static bool call_poll(struct client *client, int64_t now_ns)
{
    enum phase before = client->phase;
    uint32_t call = atomic_load_explicit(&client->channel->call, memory_order_acquire);
    if (before != PHASE_IDLE && (call != client->call || client->gone))
        client->phase = PHASE_DRAINING;
    if (client->phase == PHASE_DRAINING && !client->steps_in_flight)
        call_end(client, now_ns);
    bool begins = client->phase == PHASE_IDLE && call != client->call && !client->gone;
    if (begins)
        call_begin(client, call, now_ns);
    return begins || client->phase != before;
}

static int64_t call_grant_bytes(const struct client *client)
{
    int64_t bytes = client->request.bytes;
    return client->workspace_bytes ? round_up(bytes, 256) + client->workspace_bytes : bytes;
}

/* Takes the sizing thread's result. The workspace includes the driver's optional part only if the
 * grant then fits the memory limit. */
static void call_sized(struct client *client, struct solver_result result)
{
    int64_t limit_bytes = server.status_page->memory_limit_bytes;
    int64_t needed_bytes = max64(result.workspace_bytes, 1);
    client->workspace_bytes = max64(needed_bytes, result.wanted_bytes);
    if (call_grant_bytes(client) > limit_bytes)
        client->workspace_bytes = needed_bytes;
    if (!result.reason && call_grant_bytes(client) > limit_bytes)
        result.reason = REASON_TOO_LARGE;
    if (result.reason) {
        call_fail(client, result.reason);
        return;
    }
    client->measured.workspace_bytes = client->workspace_bytes;
    client->phase = PHASE_QUEUED;
}

/* Workspaces are measured one at a time, the oldest call's first. Returns whether a measurement has
 * just finished. */
static bool workspaces_measure(int64_t now_ns)
{
    bool idle = solver_is_idle(SOLVER_SIZING);
    bool measured = idle && being_sized && being_sized->phase == PHASE_SIZING;
    if (measured)
        call_sized(being_sized, solver_result(SOLVER_SIZING));
    struct client *oldest = NULL;
    for (int i = 0; i < server.client_count; i++) {
        struct client *client = server.clients[i];
        if (client->phase == PHASE_SIZING && (!oldest || client->called_ns < oldest->called_ns))
            oldest = client;
    }
    if (idle)
        being_sized = oldest;
    if (idle && oldest) {
        solver_begin(SOLVER_SIZING, &(struct solver_task){TASK_SOLVE, oldest->solve});
    } else if (oldest && now_ns - oldest->called_ns > SIZING_TIMEOUT_NS) {
        call_fail(oldest, REASON_SOLVER_ERROR);
    }
    return measured;
}

static void call_start(struct client *client)
{
    int64_t least_ns = FOREVER;
    for (int i = 0; i < server.client_count; i++)
        if (server.clients[i]->phase == PHASE_RUNNING)
            least_ns = min64(least_ns, server.clients[i]->served_ns);
    int64_t lead_ns = max64(HEAD_START_NS, client->request.device_ns);
    if (least_ns != FOREVER)
        client->served_ns = clamp64(client->served_ns, least_ns - lead_ns, least_ns + lead_ns);
    client->phase = PHASE_RUNNING;
    client_answer(client, REASON_NONE);
}

/* Asks for the call's grant, and returns as memory_grant does. Memory for a saved copy of the
 * inputs is included only if it is free now. */
static int call_memory_request(struct client *client)
{
    int64_t bytes = call_grant_bytes(client);
    int64_t callers = server.status_page->crowd;
    client->sharing.saved_inputs_bytes = sharing_saved_inputs_bytes(client);
    if (client->sharing.saved_inputs_bytes &&
        memory_grant(round_up(bytes, 256) + client->sharing.saved_inputs_bytes, callers,
                     &client->grant) == 0)
        return 0;
    client->sharing.saved_inputs_bytes = 0;
    return memory_grant(bytes, callers, &client->grant);
}

/* Returns false if the call must go on waiting. */
static bool call_grant(struct client *client)
{
    if (server.status_page->closed) {
        call_fail(client, REASON_SERVER_DIED);
        return true;
    }
    int error = call_memory_request(client);
    if (!error)
        call_start(client);
    else if (error != -EAGAIN)
        call_fail(client, REASON_NO_MEMORY);
    return error != -EAGAIN;
}

static bool call_is_queued(const struct client *client)
{
    return client->phase == PHASE_QUEUED && !client_is_silent(client);
}

bool calls_admit(int64_t now_ns)
{
    bool changed = workspaces_measure(now_ns);
    bool stalled = false;
    struct client *oldest = NULL;
    for (int i = 0; i < server.client_count; i++) {
        struct client *client = server.clients[i];
        changed |= call_poll(client, now_ns);
        stalled |= client->phase == PHASE_RUNNING && client_is_silent(client);
        if (call_is_queued(client) && (!oldest || client->called_ns < oldest->called_ns))
            oldest = client;
    }
    if (!oldest)
        return changed;
    bool granted = call_grant(oldest);
    /* Overtaking stays allowed while a silent client holds memory, since the oldest call may then
     * wait for a whole timeout. */
    bool overtaking_barred = now_ns - oldest->called_ns > OVERTAKING_NS && !stalled;
    for (int i = 0; i < server.client_count; i++) {
        struct client *client = server.clients[i];
        if (!call_is_queued(client))
            continue;
        if (!overtaking_barred && call_grant(client))
            granted = true;
        else
            call_announce(client, true);
    }
    return changed || granted;
}

bool calls_pending(void)
{
    for (int i = 0; i < server.client_count; i++)
        if (!server.clients[i]->gone && server.clients[i]->channel->call != server.clients[i]->call)
            return true;
    return false;
}

bool calls_have_express(void)
{
    for (int i = 0; i < server.client_count; i++)
        if (server.clients[i]->phase != PHASE_IDLE &&
            (server.clients[i]->request.flags & REQUEST_EXPRESS))
            return true;
    return false;
}

void calls_notify(void)
{
    for (int i = 0; i < server.client_count; i++) {
        struct client *client = server.clients[i];
        if (!client->must_notify)
            continue;
        client->must_notify = false;
        /* Dekker-style store-then-load. The server increments `event_count` and then reads
         * `sleeping`; the client sets `sleeping` and then reads `event_count` in futex_wait. Both
         * pairs are sequentially consistent, so either the client sees the increment or the server
         * sees it asleep. */
        client->channel->event_count++;
        if (client->channel->sleeping)
            futex_wake(&client->channel->event_count, 1);
    }
}

void calls_drop_stalled(int64_t elapsed_ns)
{
    for (int i = 0; i < server.client_count; i++) {
        struct client *client = server.clients[i];
        if (client->phase == PHASE_IDLE || client->phase == PHASE_DRAINING)
            continue;
        uint32_t heartbeat =
            atomic_load_explicit(&client->channel->client_heartbeat, memory_order_relaxed);
        client->silent_ns = heartbeat != client->heartbeat ? 0 : client->silent_ns + elapsed_ns;
        client->heartbeat = heartbeat;
        if (client->silent_ns > server.settings->timeout_ns && !client->steps_in_flight)
            client_drop(client, REASON_RECLAIMED, "it has stalled in a call");
    }
}

void calls_publish(int64_t now_ns)
{
    struct status_page *status_page = server.status_page;
    int64_t limit = memory_capacity_bytes();
    int64_t available = limit;
    int64_t backlog_ns = 0;
    uint32_t crowd = 0;
    for (int i = 0; i < server.client_count; i++) {
        const struct client *client = server.clients[i];
        crowd += client->phase != PHASE_IDLE || now_ns - client->called_ns < RECENT_CALL_NS;
        if (client_is_silent(client) && !client->steps_in_flight) {
            available -= client->grant.bytes;
        } else if (client->phase != PHASE_IDLE) {
            backlog_ns += max64(client->remaining_ns, 0);
        }
    }
    /* Offer each recent caller an equal share of the limit, and at most what silent clients do not
     * hold. A sixteenth is kept back, so that a small call can start at once. */
    int64_t share = min64(limit / max64(crowd, 1), available) / 16 * 15;
    atomic_store_explicit(&status_page->memory_offer_bytes,
                          max64(share, max64(limit / 256, MIB / 8)), memory_order_relaxed);
    atomic_store_explicit(&status_page->backlog_ns, backlog_ns, memory_order_relaxed);
    atomic_store_explicit(&status_page->crowd, crowd, memory_order_relaxed);
    atomic_store_explicit(&status_page->active, (uint32_t)server.active, memory_order_relaxed);
}
