/* Helpers wake each other along a binary tree, so the caller pays for at most two wake-ups in each
 * team. A lost wake-up costs only speed, since the caller works through the queue itself. */
#include "client/copy/workers.h"

#include "base/clock.h"
#include "client/host/thread.h"

#include <pthread.h>

/* How long an idle helper spins before it sleeps: long enough for the next call of a loop. */
#define BETWEEN_CALLS_SPIN_NS (400 * MICROSECOND)
/* The same during a call. A helper that slept after the uploads would be late for the first
 * download. */
#define IN_CALL_SPIN_NS (20 * MILLISECOND)
/* A helper ends after sleeping this long. That is also how long a process whose own threads have
 * all ended waits for the helpers. */
#define HELPER_SLEEP_NS SECOND
/* How long the caller spins for a helper's chunk before it naps, and the length of a nap. */
#define STRAGGLER_NS (100 * MICROSECOND)
/* A part of a strided copy takes about as long as sched_yield, so between parts a helper spins this
 * long without yielding. */
#define BETWEEN_PARTS_SPIN_NS (20 * MICROSECOND)

enum { CALLER = -1 };

/* Wakes the two children of helper number `waker`, or of the CALLER, if they sleep and have
 * work. */
static void team_wake(struct team *team, int waker)
{
    const struct copy_workers *workers = team->workers;
    for (int child = 2 * waker + 2; child < 2 * waker + 4 && child < team->size; child++) {
        struct helper *helper = &team->helpers[child];
        uint32_t asleep = HELPER_ASLEEP;
        if (helper->state == asleep &&
            (workers->head != workers->tail || helper->part == PART_WAITING) &&
            atomic_compare_exchange_strong(&helper->state, &asleep, HELPER_AWAKE))
            futex_wake(&helper->state, 1);
    }
}

/* Pops the queue. Returns the task of which this thread must do one chunk, or NULL if it is
 * empty. */
static struct copy_task *chunk_claim(struct copy_workers *workers)
{
    uint64_t head = atomic_load_explicit(&workers->head, memory_order_relaxed);
    /* Acquire: the task's fields, and the staged bytes that the caller has seen arrive. */
    while (head < atomic_load_explicit(&workers->tail, memory_order_acquire)) {
        struct copy_task *task =
            atomic_load_explicit(&workers->queue[head % COPY_WORKERS_QUEUE], memory_order_relaxed);
        if (atomic_compare_exchange_weak(&workers->head, &head, head + 1))
            return task;
    }
    return NULL;
}

/* Claims and copies `helper`'s part of the strided copy. The caller may do so in the helper's
 * place. Returns false if the part was not PART_WAITING. */
static bool part_work(struct copy_workers *workers, struct helper *helper)
{
    enum part_state waiting = PART_WAITING;
    /* Acquire: `strided` and `strided_parts`, which stay as they are until every part is done. */
    if (atomic_load_explicit(&helper->part, memory_order_relaxed) != waiting ||
        !atomic_compare_exchange_strong(&helper->part, &waiting, PART_TAKEN))
        return false;
    int index = (int)(helper - workers->own.helpers);
    team_wake(&workers->own, index);
    strided_copy_part(&workers->strided, index + 1, workers->strided_parts);
    atomic_store_explicit(&helper->part, PART_DONE, memory_order_release);
    return true;
}

/* Does the helper's parts of successive strided copies, until none comes for BETWEEN_PARTS_SPIN_NS.
 * Returns false if there was no part at all. */
static bool parts_work(struct helper *helper)
{
    if (!part_work(helper->team->workers, helper))
        return false;
    for (int64_t worked_ns = clock_now_ns(); clock_now_ns() - worked_ns < BETWEEN_PARTS_SPIN_NS;
         spin_relax())
        if (part_work(helper->team->workers, helper))
            worked_ns = clock_now_ns();
    return true;
}

static int64_t helper_timeout_ns(const struct team *team, int index)
{
    bool wanted = index < team->size && team->workers->call_in_progress;
    return wanted ? IN_CALL_SPIN_NS : BETWEEN_CALLS_SPIN_NS;
}

/* Returns false if nobody woke the helper within HELPER_SLEEP_NS. Its thread must then end. */
static bool helper_sleep(struct helper *helper)
{
    uint32_t asleep = HELPER_ASLEEP;
    helper->state = asleep;
    int64_t end_ns = clock_now_ns() + HELPER_SLEEP_NS;
    for (int64_t left_ns; helper->state == asleep && (left_ns = end_ns - clock_now_ns()) > 0;)
        futex_wait(&helper->state, asleep, left_ns);
    return !atomic_compare_exchange_strong(&helper->state, &asleep, HELPER_ABSENT);
}

static void *helper_run(void *argument)
{
    struct helper *helper = argument;
    struct team *team = helper->team;
    int index = (int)(helper - team->helpers);
    pthread_setname_np(pthread_self(), "blasmux copy");
    /* Under SCHED_IDLE a borrowed core is given up the moment that anything else wants it. */
    if (team->borrowed && sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) == 0)
        sched_setaffinity(0, sizeof team->cores, &team->cores);
    for (int64_t worked_ns = clock_now_ns();;) {
        struct copy_task *task = index < team->size ? chunk_claim(team->workers) : NULL;
        if (task) {
            team_wake(team, index);
            copy_task_work(task);
        } else if (!parts_work(helper)) {
            /* Yield, as OpenBLAS's waiting threads do. A helper that spun beside them would use up
             * its time slice, and be off the core when work came. */
            if (clock_now_ns() - worked_ns < helper_timeout_ns(team, index)) {
                sched_yield();
                continue;
            }
            if (!helper_sleep(helper))
                return NULL;
        }
        worked_ns = clock_now_ns();
    }
}

static void team_resize(struct team *team, int size)
{
    int present = 0;
    for (; present < size; present++) {
        struct helper *helper = &team->helpers[present];
        if (helper->state != HELPER_ABSENT)
            continue;
        helper->team = team;
        helper->state = HELPER_AWAKE;
        if (host_thread_start(helper_run, helper) != 0) {
            helper->state = HELPER_ABSENT;
            break;
        }
    }
    team->started = (int)max64(team->started, present);
    team->size = present;
}

void copy_workers_resize(struct copy_workers *workers, const struct cores *cores)
{
    if (!workers->own.workers) {
        workers->own.workers = workers->borrowed.workers = workers;
        workers->borrowed.borrowed = true;
    }
    if (!workers->borrowed.started)
        workers->borrowed.cores = cores->borrowable;
    team_resize(&workers->own, cores->own - 1);
    team_resize(&workers->borrowed, cores->borrowed);
}

int copy_workers_awake(const struct copy_workers *workers)
{
    int awake = 0;
    for (int i = 0; i < workers->own.started; i++)
        awake += workers->own.helpers[i].state == HELPER_AWAKE;
    for (int i = 0; i < workers->borrowed.started; i++)
        awake += workers->borrowed.helpers[i].state == HELPER_AWAKE;
    return awake;
}

void copy_workers_submit(struct copy_workers *workers, struct copy_task *task)
{
    uint64_t tail = atomic_load_explicit(&workers->tail, memory_order_relaxed);
    for (int chunks = copy_task_divide(task, 1 + workers->own.size + workers->borrowed.size);
         chunks > 0; chunks--)
        atomic_store_explicit(&workers->queue[tail++ % COPY_WORKERS_QUEUE], task,
                              memory_order_relaxed);
    atomic_store_explicit(&workers->tail, tail, memory_order_release);
}

bool copy_workers_work(struct copy_workers *workers)
{
    struct copy_task *task = chunk_claim(workers);
    if (!task)
        return false;
    team_wake(&workers->own, CALLER);
    team_wake(&workers->borrowed, CALLER);
    copy_task_work(task);
    return true;
}

/* One iteration of a wait for a helper that began at `start_ns`. A helper that takes long has lost
 * its core, perhaps to this thread, which therefore naps. */
static void straggler_await(int64_t start_ns)
{
    if (clock_now_ns() - start_ns > STRAGGLER_NS)
        clock_nap(STRAGGLER_NS);
    spin_relax();
}

void copy_workers_finish(struct copy_workers *workers, struct copy_task *task)
{
    while (!copy_task_is_done(task) && copy_workers_work(workers))
        continue;
    for (int64_t start_ns = clock_now_ns(); !copy_task_is_done(task);)
        straggler_await(start_ns);
}

void copy_workers_run(struct copy_workers *workers, struct copy_task *task)
{
    copy_workers_submit(workers, task);
    copy_workers_finish(workers, task);
}

void copy_workers_run_strided(struct copy_workers *workers, const struct strided_copy *copy,
                              int most_parts)
{
    struct helper *helpers = workers->own.helpers;
    int count = (int)min64(workers->own.size, most_parts - 1);
    workers->strided = *copy;
    workers->strided_parts = count + 1;
    for (int i = 0; i < count; i++)
        atomic_store_explicit(&helpers[i].part, PART_WAITING, memory_order_release);
    team_wake(&workers->own, CALLER);
    strided_copy_part(copy, 0, count + 1);
    for (int i = 0; i < count; i++)
        part_work(workers, &helpers[i]);
    int64_t start_ns = clock_now_ns();
    /* Acquire: the bytes that the helper wrote. */
    for (int i = 0; i < count; i++)
        while (atomic_load_explicit(&helpers[i].part, memory_order_acquire) != PART_DONE)
            straggler_await(start_ns);
}
