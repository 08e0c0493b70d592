/* Opens the device, and loops over admission and scheduling. The engine spins while steps make
 * progress, naps while it waits for the device, and sleeps on a futex when there is no call. A
 * watchdog timer ends the process if the engine itself is stuck in the driver. */
#include "server/engine.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/calibrate.h"
#include "server/calls.h"
#include "server/nvidia/libraries.h"
#include "server/scheduler.h"
#include "server/solver.h"
#include "server/streams.h"
#include "server/topology/survey.h"
#include "server/topology/topology.h"

#define SPIN_NS (500 * MICROSECOND)
/* A shorter spin for when every core has a client, since one client then waits while the engine
 * spins. */
#define CROWDED_SPIN_NS (50 * MICROSECOND)
#define NAP_NS (10 * MICROSECOND)
#define CROWDED_NAP_NS (100 * MICROSECOND)
/* How often the engine looks for stalled clients and hung streams. */
#define WATCH_NS (2 * MILLISECOND)
#define SHORT_SLEEP_NS (250 * MILLISECOND)
/* After this long without a call, cached device memory goes back to the driver. */
#define TRIM_NS SECOND
#define WATCHDOG_TICK_NS (250 * MILLISECOND)
/* The driver may load or compile kernels inside a call, from a slow file system. */
#define DRIVER_TIMEOUT_NS (120 * SECOND)

static _Atomic int64_t stuck_allowed_ns = DRIVER_TIMEOUT_NS;

/* SIGALRM handler: ends the server if the engine's heartbeat has stood still for
 * `stuck_allowed_ns`. It counts ticks, not wall time, so that a suspended job does not find its
 * server dead on resuming. */
static void watchdog_tick(int signal_number)
{
    (void)signal_number;
    static _Atomic uint64_t seen;
    static _Atomic int64_t stuck_ns;
    uint64_t heartbeat = server.status_page->heartbeat;
    stuck_ns = atomic_exchange(&seen, heartbeat) == heartbeat ? stuck_ns + WATCHDOG_TICK_NS : 0;
    if (stuck_ns > stuck_allowed_ns)
        server_abandon(REASON_DEVICE_ERROR);
}

static struct sigaction actions_before[NSIG];

/* Handler for fatal signals: notes the crash in the status page, so that clients can tell a crash
 * in the GPU's libraries from a kill. It then raises the signal again under its earlier action. */
static void crash_announce(int signal_number)
{
    server.status_page->closed = REASON_DEVICE_ERROR;
    sigaction(signal_number, &actions_before[signal_number], NULL);
    raise(signal_number);
}

static void watchdog_set(bool armed)
{
    struct timeval tick = {.tv_usec = armed ? WATCHDOG_TICK_NS / MICROSECOND : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);
}

static void *context_make(void *unused)
{
    survey_cuda_context_make(&server.gpu);
    return unused;
}

/* Loading cuBLAS and making the context each take a tenth of a second or more, so they overlap. */
static const struct device *device_load(void)
{
    if (server.gpu.simulated)
        return &device_sim;
    pthread_t thread;
    if (pthread_create(&thread, NULL, context_make, NULL) == 0)
        pthread_detach(thread);
    const struct device *loaded = libraries_device_load();
    if (loaded)
        loaded->solver_loader_set(libraries_solver_load);
    return loaded;
}

/* Looks up server.gpu by its UUID, binds the server near it, and sets the memory limit. The engine
 * does this, not the listener, since the driver may take seconds to list the GPUs. */
static bool gpu_find_and_bind(void)
{
    struct gpu gpu;
    if (!topology_find(server.gpu.uuid, &gpu))
        return false;
    topology_bind(&gpu);
    int64_t limit = server.settings->gpu_memory_bytes;
    server_lock();
    server.gpu = gpu;
    server.status_page->memory_limit_bytes =
        limit == AUTO ? gpu.memory_bytes * server.settings->gpu_memory_percent / 100
                      : min64(limit, gpu.memory_bytes);
    server_unlock();
    return true;
}

static void solver_preload(void)
{
    if (server.wants_solver && atomic_exchange(&server.wants_solver, false))
        solver_open(STREAM_SOLVER);
}

static enum reason device_open(void)
{
    device = gpu_find_and_bind() ? device_load() : NULL;
    if (!device)
        return REASON_NO_DEVICE;
    int error = device->open(&server.gpu, (int)server.settings->streams);
    error = error ? error : solver_start();
    if (!error)
        solver_preload();
    error = error ? error : calibrate(&server.status_page->rates, &server.gpu);
    if (error) {
        log_write(LOG_ERROR, "%s cannot be used: %s", server.gpu.uuid,
                  error == -ETIMEDOUT ? "its first kernel or copy has hung" : device->trouble());
        if (error == -EBUSY && server.gpu.compute_mode == COMPUTE_EXCLUSIVE)
            return REASON_EXCLUSIVE;
        return error == -ENOMEM ? REASON_NO_MEMORY : REASON_DEVICE_ERROR;
    }
    if (device->opened_to_clients)
        device->opened_to_clients();
    log_write(LOG_INFO, "serving %s (%s) in scope \"%s\"", server.gpu.uuid, server.gpu.name,
              server.settings->scope);
    return REASON_NONE;
}

/* Sleeps until a client or the listener wakes the engine, or for SHORT_SLEEP_NS while it has been
 * idle for less than TRIM_NS. Called with the lock, and returns with it. */
static void engine_sleep(int64_t now_ns)
{
    bool indefinitely = now_ns - server.busy_ns > TRIM_NS;
    if (indefinitely)
        memory_trim();
    calls_publish(now_ns);
    /* Store `asleep`, then look for calls. A client that begins a call after that look sees the
     * flag, and repeats its futex wake until the flag is cleared. */
    server.status_page->asleep = 1;
    if (!calls_pending() && !server.wants_solver) {
        server_unlock();
        if (indefinitely)
            watchdog_set(false);
        futex_wait(&server.status_page->asleep, 1, indefinitely ? FOREVER : SHORT_SLEEP_NS);
        if (indefinitely)
            watchdog_set(true);
        pthread_mutex_lock(&server.lock);
    }
    server.status_page->asleep = 0;
}

static bool clients_fill_cores(int clients)
{
    return clients >= CPU_COUNT(&server.gpu.near) - 1;
}

/* Whether every core has a client in a large call. Each packs a piece in about a millisecond, so
 * they gain more from the engine's core than from its quick response. */
static bool clients_need_engine_core(void)
{
    return server.active > 1 && clients_fill_cores(server.active) && !calls_have_express();
}

static bool cores_are_crowded(void)
{
    return clients_fill_cores((int)server.status_page->crowd);
}

static bool spin_is_over(int64_t quiet_ns)
{
    return quiet_ns >= SPIN_NS || (quiet_ns >= CROWDED_SPIN_NS && cores_are_crowded());
}

/* Spins once or naps between two passes, and lets other threads take the lock. `quiet_ns` is the
 * time since the last progress. */
static void engine_pause(int64_t quiet_ns)
{
    bool gives_way = quiet_ns > 0 && clients_need_engine_core();
    bool naps = gives_way || spin_is_over(quiet_ns);
    if (!naps && !server.lock_wanted) {
        /* A simulated GPU needs the core that the engine would spin on. When clients fill the
         * cores, the engine does not yield, since it would not get the core back for a whole time
         * slice. */
        if (server.gpu.simulated)
            sched_yield();
        else if (!cores_are_crowded())
            spin_or_yield(quiet_ns);
        else
            spin_relax();
        return;
    }
    server_unlock();
    if (naps)
        solver_nap(clamp64(quiet_ns / 32, gives_way ? CROWDED_NAP_NS : NAP_NS, MILLISECOND));
    while (server.lock_wanted)
        sched_yield();
    pthread_mutex_lock(&server.lock);
}

static _Noreturn void engine_loop(void)
{
    int64_t moved_ns = clock_now_ns();
    int64_t watched_ns = moved_ns;
    for (;;) {
        int64_t now_ns = clock_now_ns();
        atomic_fetch_add_explicit(&server.status_page->heartbeat, 1, memory_order_relaxed);
        solver_preload();
        bool moved = calls_admit(now_ns);
        moved |= scheduler_pass();
        bool watch = now_ns - watched_ns > WATCH_NS;
        if (watch) {
            /* A long gap means that the server itself was stopped. Cap it, so that it does not
             * count against clients or streams. */
            int64_t elapsed_ns = min64(now_ns - watched_ns, 5 * WATCH_NS);
            watched_ns = now_ns;
            calls_drop_stalled(elapsed_ns);
            streams_check_health(elapsed_ns);
        }
        if (moved || watch)
            calls_publish(now_ns);
        if (moved)
            moved_ns = now_ns;
        if (!server.active && spin_is_over(now_ns - moved_ns))
            engine_sleep(now_ns);
        else
            engine_pause(now_ns - moved_ns);
    }
}

/* Sets a small timer slack, so that naps end on time, and a short scheduler slice, with which from
 * Linux 6.12 the engine preempts a client on its core. */
static void low_latency_request(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attributes = {sizeof attributes, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
                    .slice_ns = 100 * MICROSECOND};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
}

static void *engine_run(void *unused)
{
    low_latency_request();
    watchdog_set(true);
    enum reason state = device_open();
    stuck_allowed_ns = max64(server.settings->timeout_ns, 10 * SECOND) * 3;
    pthread_mutex_lock(&server.lock);
    server.state = state;
    server.busy_ns = clock_now_ns();
    memory_start(server.status_page->memory_limit_bytes);
    calls_publish(server.busy_ns);
    server_wake_listener();
    if (state == REASON_NONE)
        engine_loop();
    watchdog_set(false);
    server_unlock();
    return unused;
}

int engine_start(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = watchdog_tick, .sa_flags = SA_RESTART},
              NULL);
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (int i = 0; i < LENGTH(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = crash_announce},
                  &actions_before[crashes[i]]);
    /* The engine inherits SIGALRM blocked, so that the watchdog's signal goes to the listener and
     * never interrupts the driver. */
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    pthread_t thread;
    int error = -pthread_create(&thread, NULL, engine_run, NULL);
    if (!error)
        pthread_detach(thread);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    return error;
}
