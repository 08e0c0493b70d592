/* A GPU for tests. Streams are threads that finish out of order, fresh memory is full of NaN, and
 * BLASMUX_SIM sets its speed, its size and its faults. It says nothing about real speed. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "cpu/run.h"
#include "protocol/message.h"
#include "server/device/device.h"
#include "server/device/sim_blas.h"
#include "server/device/sim_elements.h"
#include "server/device/sim_kernels.h"

enum { STREAM_TASKS = 8 * STREAM_DEPTH, ALIGNMENT = 256 };

/* How long a simulated other program has the GPU before each kernel, while `load_file` exists. */
#define FOREIGN_TIME_SLICE_NS (50 * MILLISECOND)

struct sim_task {
    enum { TASK_COPY, TASK_RUN, TASK_MARK, TASK_STAMP } kind;
    /* A mark's value, a stamp's index, or for a copy or run whether to inject the fault. */
    uint32_t value;
    struct transfer transfer;
    struct call call;
};

static struct sim_stream {
    _Atomic uint32_t queued, performed, mark;
    bool started;
    int64_t stamps[STREAM_STAMPS];
    struct sim_task tasks[STREAM_TASKS];
} streams[STREAM_LIMIT];

enum resource { RESOURCE_UPLOAD, RESOURCE_DOWNLOAD, RESOURCE_KERNELS, RESOURCE_COUNT };

static const struct sim_settings *sim;
static int first_high_priority; /* the first express stream */
static atomic_bool serving, poisoned;
static _Atomic int64_t steps, allocated_bytes, pinned_bytes, busy_until_ns[RESOURCE_COUNT];
static _Thread_local int64_t outputs;
static _Thread_local const char *last_trouble = "";

static int fail(int error, const char *text)
{
    last_trouble = text;
    return error;
}

/* Models a resource that serves one stream at a time: reserves it for amount / per_second after its
 * last reservation. Returns when that ends, or 0 if the rate is unlimited. */
static int64_t resource_reserve(enum resource resource, double amount, double per_second)
{
    if (per_second == 0)
        return 0;
    int64_t free_ns = busy_until_ns[resource];
    int64_t end_ns = 0;
    do
        end_ns = max64(free_ns, clock_now_ns()) + (int64_t)(amount / per_second * 1e9);
    while (!atomic_compare_exchange_weak(&busy_until_ns[resource], &free_ns, end_ns));
    return end_ns;
}

static int64_t transfer_perform(const struct transfer *transfer)
{
    int64_t end_ns = resource_reserve(transfer->upload ? RESOURCE_UPLOAD : RESOURCE_DOWNLOAD,
                                      (double)(transfer->width * transfer->height),
                                      (double)sim->link_bytes_per_s);
    for (int64_t row = 0; row < transfer->height; row++) {
        char *host = transfer->host + row * transfer->host_pitch;
        char *own = transfer->device + row * transfer->device_pitch;
        memcpy(transfer->upload ? own : host, transfer->upload ? host : own,
               (size_t)transfer->width);
    }
    return end_ns;
}

static bool load_is_on(void)
{
    return *sim->load_file && access(sim->load_file, F_OK) == 0;
}

static int64_t kernel_reserve(const struct call *call)
{
    if (load_is_on())
        clock_nap(FOREIGN_TIME_SLICE_NS);
    int64_t mflops = type_is_single(call->type) ? sim->f32_mflops : sim->f64_mflops;
    return resource_reserve(RESOURCE_KERNELS, call_flops(call), (double)mflops * 1e6);
}

static int64_t kernel_perform(const struct call *call, int stream)
{
    int64_t end_ns = kernel_reserve(call);
    sim_blas_run(call, stream >= first_high_priority);
    return end_ns;
}

static void time_await(int64_t end_ns)
{
    for (int64_t left_ns = 0; (left_ns = end_ns - clock_now_ns()) > 0;)
        clock_nap(left_ns);
}

/* Counts a step, and returns whether BLASMUX_SIM's fault is set for it. All steps during the
 * server's calibration count as step 0. */
static bool fault_is_due(void)
{
    return sim->fault != FAULT_CORRUPT &&
           (serving ? atomic_fetch_add(&steps, 1) + 1 : 0) == sim->fault_step;
}

static void fault_inject(void)
{
    if (sim->fault == FAULT_KILL || sim->fault == FAULT_STOP)
        kill(getpid(), sim->fault == FAULT_KILL ? SIGKILL : SIGSTOP);
    if (sim->fault == FAULT_CRASH)
        abort();
    poisoned = poisoned || sim->fault == FAULT_POISON;
    while (sim->fault == FAULT_HANG || sim->fault == FAULT_POISON)
        pause();
}

static void *stream_serve(void *argument)
{
    struct sim_stream *own = argument;
    unsigned seed = (unsigned)(own - streams);
    for (uint32_t next = 0;; own->performed = ++next) {
        while (atomic_load_explicit(&own->queued, memory_order_acquire) == next)
            futex_wait(&own->queued, next, FOREVER);
        const struct sim_task *task = &own->tasks[next % STREAM_TASKS];
        if (task->kind == TASK_MARK) {
            atomic_store_explicit(&own->mark, task->value, memory_order_release);
        } else if (task->kind == TASK_STAMP) {
            own->stamps[task->value] = clock_now_ns();
        } else {
            if (task->value)
                fault_inject();
            if (serving && own - streams < STREAM_SOLVER && rand_r(&seed) % 8 == 0)
                clock_nap(20 * MICROSECOND);
            time_await(task->kind == TASK_COPY ? transfer_perform(&task->transfer)
                                               : kernel_perform(&task->call, (int)(own - streams)));
        }
    }
    return NULL;
}

static int stream_push(int stream, struct sim_task task)
{
    struct sim_stream *own = &streams[stream];
    if (task.kind <= TASK_RUN && fault_is_due()) {
        if (sim->fault == FAULT_REFUSE)
            return fail(-EIO, "simulated refusal");
        task.value = true;
    }
    pthread_t thread;
    if (!own->started && pthread_create(&thread, NULL, stream_serve, own) != 0)
        return fail(-ENOMEM, "no thread for a simulated stream");
    own->started = true;
    own->tasks[own->queued % STREAM_TASKS] = task;
    atomic_fetch_add_explicit(&own->queued, 1, memory_order_release);
    futex_wake(&own->queued, 1);
    return 0;
}

static int sim_open(const struct gpu *gpu, int compute_streams)
{
    first_high_priority = STREAM_COMPUTE + compute_streams;
    sim = &settings_get()->sim;
    /* Models exclusive mode: the socket stays bound until this process ends, as a context would
     * hold the GPU. */
    if (sim->exclusive &&
        socket_bind(socket_make(), address_make("blasmux-sim/%s", gpu->uuid)) != 0)
        return fail(-EBUSY, "the simulated GPU is busy");
    return cpu_find(ABI_LP64, "dgemm_") ? 0 : fail(-ENOENT, "the simulated GPU needs OpenBLAS");
}

static void sim_opened_to_clients(void)
{
    serving = true;
}

static const char *sim_trouble(void)
{
    return last_trouble;
}

static int sim_check(void)
{
    return poisoned ? fail(-EIO, "simulated illegal memory access") : 0;
}

static char *sim_allocate(int64_t bytes)
{
    void *block = NULL;
    bool is_short = serving && (!*sim->load_file || load_is_on());
    if (atomic_fetch_add(&allocated_bytes, bytes) + bytes >
            min64(sim->memory_bytes, is_short ? sim->free_bytes : FOREVER) ||
        posix_memalign(&block, ALIGNMENT, (size_t)bytes) != 0) {
        allocated_bytes -= bytes;
        last_trouble = "out of memory";
        return NULL;
    }
    return memset(block, 0xff, (size_t)bytes);
}

static void sim_release(char *memory, int64_t bytes)
{
    allocated_bytes -= bytes;
    free(memory);
}

static char *sim_pin(char *memory, int64_t bytes)
{
    if (!serving || atomic_fetch_add(&pinned_bytes, bytes) + bytes <= sim->pinnable_bytes)
        return memory;
    pinned_bytes -= bytes;
    last_trouble = "out of memory";
    return NULL;
}

static void sim_unpin(char *memory, int64_t bytes)
{
    (void)memory;
    time_await(busy_until_ns[RESOURCE_KERNELS]);
    pinned_bytes -= serving ? bytes : 0;
}

static int sim_copy(int stream, const struct transfer *transfer)
{
    return stream_push(stream, (struct sim_task){TASK_COPY, .transfer = *transfer});
}

static int sim_run(int stream, const struct call *call, bool tf32)
{
    (void)tf32;
    return stream_push(stream, (struct sim_task){TASK_RUN, .call = *call});
}

static int sim_mark(int stream, uint32_t value)
{
    return stream_push(stream, (struct sim_task){TASK_MARK, value});
}

static int sim_stamp(int stream, int index)
{
    return stream_push(stream, (struct sim_task){TASK_STAMP, (uint32_t)index});
}

static uint32_t sim_marked(int stream)
{
    return atomic_load_explicit(&streams[stream].mark, memory_order_acquire);
}

static int64_t sim_stamp_ns(int stream, int index)
{
    return streams[stream].stamps[index];
}

static int sim_solver_open(int stream)
{
    (void)stream;
    return sim->no_solver ? fail(-ENOSYS, "the simulated GPU has no solver") : 0;
}

static void sim_driver_begins(void)
{
    outputs = 0;
}

/* Injects FAULT_CORRUPT into output number `fault_step`, counting the outputs of a driver's kernels
 * afresh in each call. Kernels that only copy or clear memory have no output in their rows of
 * operations.c, and so do not count. */
static void outputs_corrupt(const struct call *call)
{
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        if (call_result_shape(call, operand).is_output && ++outputs == sim->fault_step) {
            log_write(LOG_INFO, "the simulated GPU corrupts an element");
            sim_corrupt_element(call, operand);
        }
    }
}

static int sim_solve(int stream, const struct call *call, struct workspace *workspace)
{
    if (sim->no_solver || !sim_kernels[call->op])
        return fail(-ENOSYS, "the simulated GPU lacks this routine");
    int64_t bytes = sim_workspace_bytes(call);
    if (!workspace->base) {
        workspace->bytes = bytes;
        return 0;
    }
    if (bytes > workspace->bytes)
        return fail(-ENOMEM, "too little workspace");
    /* The kernel runs on this thread, so it waits here for the copies that are queued before it. */
    while (streams[stream].performed != streams[stream].queued)
        sched_yield();
    memset(workspace->base, 0xff, (size_t)bytes);
    if (fault_is_due()) {
        if (sim->fault == FAULT_REFUSE)
            return fail(-EIO, "simulated refusal");
        fault_inject();
    }
    int64_t end_ns = kernel_reserve(call);
    int32_t info = sim_kernels[call->op](call);
    if (sim->fault == FAULT_CORRUPT)
        outputs_corrupt(call);
    time_await(end_ns);
    return info < 0 ? fail(-EIO, "an invalid argument") : info ? -EDOM : 0;
}

const struct device device_sim = {
    .open = sim_open,
    .opened_to_clients = sim_opened_to_clients,
    .trouble = sim_trouble,
    .check = sim_check,
    .allocate = sim_allocate,
    .release = sim_release,
    .pin = sim_pin,
    .unpin = sim_unpin,
    .copy = sim_copy,
    .run = sim_run,
    .mark = sim_mark,
    .stamp = sim_stamp,
    .marked = sim_marked,
    .stamp_ns = sim_stamp_ns,
    .solver_open = sim_solver_open,
    .driver_begins = sim_driver_begins,
    .solve = sim_solve,
};
