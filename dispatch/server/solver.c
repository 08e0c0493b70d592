/* Runs LAPACK steps. None of the client's other steps is on the device meanwhile, so pivots cannot
 * change once they are checked. */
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
    struct sequence sequence = {workspace};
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
        futex_wake(&worker->finished, 1);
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
    worker->begun++;
    futex_wake(&worker->begun, 1);
}

uint32_t solver_finished(enum solver_thread thread)
{
    return workers[thread].finished;
}

void solver_nap(int64_t ns)
{
    struct worker *worker = &workers[SOLVER_RUNNING];
    uint32_t finished = worker->finished;
    if (finished == worker->begun)
        clock_nap(ns);
    else
        futex_wait(&worker->finished, finished, ns);
}

struct solver_result solver_result(enum solver_thread thread)
{
    return workers[thread].result;
}
