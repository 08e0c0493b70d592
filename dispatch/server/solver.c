/* The solver threads, which run LAPACK steps. None of the client's other steps writes to the device
 * meanwhile, so pivots cannot change once they are checked. */
#include "server/solver.h"

#include <errno.h>
#include <malloc.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/device/copy_compare.h"
#include "server/device/drivers.h"
#include "server/device/transfers.h"

#define REOPENING_NS SECOND

static struct solver_thread {
    /* Counts of tasks. The engine writes `task` and then increments `begun`; the solver writes
     * `result` and then increments `finished`. Each increment publishes the write before it. */
    _Atomic uint32_t begun, finished;
    struct solver_task task;
    struct solver_result result;
    _Atomic uint32_t wakes; /* a futex, on which the thread sleeps */
    atomic_bool should_open, is_open, inputs_are_saved, outputs_are_final;
    bool has_thread;
} solvers[SOLVERS + 1];

/* The earliest time at which solver_open may act. FOREVER while a solver is being opened. */
static _Atomic int64_t next_opening_ns;
static _Atomic uint32_t engine_wakes; /* a futex, on which the engine naps */

static struct solver_thread *solver_of(int thread)
{
    return &solvers[thread - STREAM_SOLVER];
}

static int solver_stream(const struct solver_thread *solver)
{
    return STREAM_SOLVER + (int)(solver - solvers) % SOLVERS;
}

static void engine_wake(void)
{
    engine_wakes++;
    futex_wake(&engine_wakes, 1);
}

static void outputs_release(int stream)
{
    solver_of(stream)->outputs_are_final = true;
    engine_wake();
}

/* If the operand holds the client's pivots, fails the sequence with -EINVAL unless each is a row of
 * the matrix. */
static void pivots_check(struct sequence *sequence, const struct call *call, enum operand operand)
{
    struct shape shape = call_shape(call, operand);
    if (!shape.is_input || call_operation(call)->operands[operand].element != ELEMENT_PIVOT)
        return;
    /* Pivots that are read belong to a square matrix, which has at most 2^15 rows. */
    _Static_assert(SOLVER_MAX_ELEMENTS == 1 << 30 && DOWNLOAD_BUFFER_BYTES >= 4 << 15, "they fit");
    int32_t *pivots = sequence_allocate(sequence, shape.rows, sizeof *pivots);
    if (!pivots)
        return;
    bytes_download(sequence, pivots, call->matrix[operand].data, shape.rows * shape.element_bytes);
    if (!sequence->error && check_pivots(pivots, shape.rows, call->m))
        sequence->error = -EINVAL;
}

static enum reason reason_of(int error)
{
    switch (error) {
    case 0:
        return REASON_NONE;
    case -EDOM:
        return REASON_SINGULAR;
    case -ERANGE:
        return REASON_INACCURATE;
    case -EOVERFLOW:
        return REASON_NOT_FINITE;
    case -EINVAL:
        return REASON_INVALID;
    case -ENOSYS:
        log_write(LOG_INFO, "a LAPACK step is left to the CPU: %s", device->trouble());
        return REASON_UNSUPPORTED;
    case -E2BIG:
        return REASON_TOO_LARGE;
    case -ENOMEM:
        return REASON_NO_MEMORY;
    default:
        log_write(LOG_WARN, "a LAPACK step failed: %s", device->trouble());
        return REASON_SOLVER_ERROR;
    }
}

static void call_solve(struct sequence *sequence, struct call *call)
{
    if (sequence->workspace.base && device->driver_begins)
        device->driver_begins();
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++)
        pivots_check(sequence, call, operand);
    driver_run(sequence, call);
}

static struct solver_result task_run(struct solver_thread *solver)
{
    struct solver_task *task = &solver->task;
    struct solver_result result = {.start_ns = clock_now_ns()};
    struct sequence sequence = {solver_stream(solver), task->workspace, outputs_release};
    switch (task->kind) {
    case TASK_COMPARE:
        result.is_equal = inputs_are_equal(&sequence, &task->call, &task->other);
        break;
    case TASK_COPY_OUTPUTS:
        outputs_copy(&sequence, &task->call, &task->other);
        task->call.count = task->other.count;
        break;
    case TASK_SAVE_AND_SOLVE:
        inputs_copy(&sequence, &task->other, &task->call);
        solver->inputs_are_saved = !sequence.error;
        engine_wake();
        call_solve(&sequence, &task->call);
        break;
    case TASK_SOLVE:
        call_solve(&sequence, &task->call);
    }
    transfers_await(&sequence); /* even after an error */
    sequence_end(&sequence);
    result.reason = reason_of(sequence.error);
    result.workspace_bytes = sequence.peak_bytes;
    result.wanted_bytes = sequence.wanted_bytes;
    result.count = task->call.count;
    result.end_ns = clock_now_ns();
    return result;
}

static void solver_prepare(struct solver_thread *solver)
{
    int stream = solver_stream(solver);
    int error = transfers_open(stream);
    error = error ? error : device->solver_open(stream);
    log_write(LOG_DEBUG, "solver %d %s%s", stream - STREAM_SOLVER,
              error ? "cannot be opened: " : "is open", error ? device->trouble() : "");
    if (!error)
        solver->is_open = true;
    next_opening_ns = error ? clock_now_ns() + REOPENING_NS : 0;
}

static void *solver_serve(void *argument)
{
    struct solver_thread *solver = argument;
    for (;;) {
        uint32_t wakes = solver->wakes;
        if (atomic_exchange(&solver->should_open, false)) {
            solver_prepare(solver);
            engine_wake();
        } else if (solver->begun != solver->finished) {
            solver->result = task_run(solver);
            solver->finished++;
            engine_wake();
        } else {
            futex_wait(&solver->wakes, wakes, FOREVER);
        }
    }
    return NULL;
}

static bool solver_thread_start(struct solver_thread *solver)
{
    pthread_t thread;
    solver->has_thread =
        solver->has_thread || pthread_create(&thread, NULL, solver_serve, solver) == 0;
    return solver->has_thread;
}

static void solver_wake(struct solver_thread *solver)
{
    solver->wakes++;
    futex_wake(&solver->wakes, 1);
}

int solver_start(void)
{
    /* A check allocates some MiB on the host. Have malloc reuse them, since faulting in fresh pages
     * would cost more than the check's arithmetic. */
    mallopt(M_MMAP_THRESHOLD, 4 * MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
    int error = transfers_start();
    error = error ? error : transfers_open(STREAM_SOLVER);
    if (!error && !(solver_thread_start(solver_of(STREAM_SOLVER)) &&
                    solver_thread_start(solver_of(SOLVER_SIZING))))
        error = -EAGAIN;
    solver_of(STREAM_SOLVER)->is_open = true;
    return error;
}

void solver_open(int thread)
{
    struct solver_thread *solver = solver_of(thread);
    if (clock_now_ns() < next_opening_ns)
        return;
    next_opening_ns = solver_thread_start(solver) ? FOREVER : clock_now_ns() + REOPENING_NS;
    solver->should_open = solver->has_thread;
    solver_wake(solver);
}

bool solver_is_open(int thread)
{
    return solver_of(thread)->is_open;
}

void solver_begin(int thread, const struct solver_task *task)
{
    struct solver_thread *solver = solver_of(thread);
    solver->task = *task;
    solver->inputs_are_saved = false;
    solver->outputs_are_final = false;
    solver->begun++;
    solver_wake(solver);
}

bool solver_is_idle(int thread)
{
    return solver_of(thread)->finished == solver_of(thread)->begun;
}

bool solver_inputs_are_saved(int thread)
{
    return solver_of(thread)->inputs_are_saved;
}

bool solver_outputs_are_final(int thread)
{
    return solver_of(thread)->outputs_are_final;
}

void solver_nap(int64_t ns)
{
    static uint32_t seen;
    futex_wait(&engine_wakes, seen, ns);
    seen = engine_wakes;
}

struct solver_result solver_result(int thread)
{
    return solver_of(thread)->result;
}
