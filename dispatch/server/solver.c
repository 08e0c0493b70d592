/* Runs LAPACK steps. None of the client's other steps writes to the device meanwhile, so pivots
 * cannot change once they are checked. */
#include "server/solver.h"

#include <errno.h>
#include <malloc.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/device/drivers.h"
#include "server/device/transfers.h"

static struct worker {
    _Atomic uint32_t begun, finished; /* each releases what its writer has filled in below */
    struct call call;
    struct workspace workspace;
    struct solver_result result;
} workers[SOLVER_THREADS];

static atomic_bool outputs_are_final;
static _Atomic uint32_t news; /* a futex, on which the engine naps */

static void engine_wake(void)
{
    news++;
    futex_wake(&news, 1);
}

static void outputs_release(void)
{
    outputs_are_final = true;
    engine_wake();
}

static void pivots_check(struct sequence *sequence, const struct call *call, enum operand operand)
{
    /* Pivots that are read belong to a square matrix. */
    static int32_t pivots[1 << 15];
    _Static_assert(LENGTH(pivots) * LENGTH(pivots) == SOLVER_MAX_ELEMENTS, "one for each row");
    struct shape shape = call_shape(call, operand);
    if (!sequence_is_live(sequence) || !shape.is_input ||
        call_operation(call)->operands[operand].element != ELEMENT_PIVOT)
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

static struct solver_result call_solve(struct call *call, struct workspace workspace)
{
    int64_t start_ns = clock_now_ns();
    struct sequence sequence = {workspace, outputs_release};
    if (workspace.base && device->driver_begins)
        device->driver_begins();
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++)
        pivots_check(&sequence, call, operand);
    driver_run(&sequence, call);
    transfers_await(&sequence); /* even after an error */
    sequence_end(&sequence);
    return (struct solver_result){reason_of(sequence.error),
                                  sequence.peak_bytes,
                                  sequence.wanted_bytes,
                                  call->count,
                                  start_ns,
                                  clock_now_ns()};
}

static void *worker_serve(void *argument)
{
    struct worker *worker = argument;
    for (uint32_t next = 0;; next++) {
        while (worker->begun == next)
            futex_wait(&worker->begun, next, FOREVER);
        worker->result = call_solve(&worker->call, worker->workspace);
        worker->finished++;
        engine_wake();
    }
    return NULL;
}

int solver_start(void)
{
    /* A check takes some MiB on the host, and fresh pages would cost more than its arithmetic. */
    mallopt(M_MMAP_THRESHOLD, 4 * MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
    int error = transfers_start();
    pthread_t thread;
    for (int i = 0; i < SOLVER_THREADS && !error; i++)
        error = -pthread_create(&thread, NULL, worker_serve, &workers[i]);
    return error;
}

void solver_begin(enum solver_thread thread, const struct call *call, struct workspace workspace)
{
    struct worker *worker = &workers[thread];
    worker->call = *call;
    worker->workspace = workspace;
    if (thread == SOLVER_RUNNING)
        outputs_are_final = false;
    worker->begun++;
    futex_wake(&worker->begun, 1);
}

uint32_t solver_finished(enum solver_thread thread)
{
    return workers[thread].finished;
}

bool solver_outputs_are_final(void)
{
    return outputs_are_final;
}

void solver_nap(int64_t ns)
{
    static uint32_t seen;
    futex_wait(&news, seen, ns);
    seen = news;
}

struct solver_result solver_result(enum solver_thread thread)
{
    return workers[thread].result;
}
