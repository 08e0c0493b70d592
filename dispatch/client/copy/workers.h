/* The threads that copy for one context. The workers are the caller, which is the thread that holds
 * the context, and its helper threads. They take chunks from one lock-free queue, and no helper
 * waits for another. Only the caller uses these functions. The struct starts zeroed. */
#pragma once

#include "client/copy/cores.h"
#include "client/copy/strided.h"
#include "client/copy/task.h"
#include "settings/settings.h"

enum { COPY_WORKERS_QUEUE = 2 * RING_STEPS * TASK_MAX_CHUNKS };

enum helper_state { HELPER_ABSENT, HELPER_AWAKE, HELPER_ASLEEP };

enum part_state { PART_DONE, PART_WAITING, PART_TAKEN };

struct helper {
    CACHE_LINE _Atomic uint32_t state; /* enum helper_state; a futex word */
    _Atomic enum part_state part;      /* helper i has part i + 1 of the strided copy */
    struct team *team;
};

/* The helpers on the caller's own cores, or those on borrowed cores. */
struct team {
    struct copy_workers *workers;
    _Atomic int size; /* how many of the helpers may take work */
    int started;      /* the largest `size` so far */
    bool borrowed;
    cpu_set_t cores; /* where borrowed helpers run */
    struct helper helpers[MAX_THREADS];
};

struct copy_workers {
    /* `queue` is a ring with one producer and many consumers. It lists a task once per chunk. */
    CACHE_LINE _Atomic uint64_t head;
    CACHE_LINE _Atomic uint64_t tail;
    CACHE_LINE _Atomic bool call_in_progress; /* so idle helpers spin for longer */
    CACHE_LINE struct strided_copy strided;
    int strided_parts;
    struct team own, borrowed;
    struct copy_task *_Atomic queue[COPY_WORKERS_QUEUE];
};

/* Starts helpers as needed. Each ends after a second without work. If a thread cannot be started,
 * the other workers do its share. */
void copy_workers_resize(struct copy_workers *workers, const struct cores *cores);

/* Returns how many helpers are awake at this moment. */
int copy_workers_awake(const struct copy_workers *workers);

/* Queues the task's chunks, but wakes no helper: copy_workers_work does. At most 2 * RING_STEPS
 * tasks may be unfinished. */
void copy_workers_submit(struct copy_workers *workers, struct copy_task *task);

/* Wakes helpers and does one chunk on the caller's thread. Returns false if the queue was empty. */
bool copy_workers_work(struct copy_workers *workers);

/* Does queued chunks, and then waits for the helpers, until the task is done. */
void copy_workers_finish(struct copy_workers *workers, struct copy_task *task);

/* Submits the task and finishes it. */
void copy_workers_run(struct copy_workers *workers, struct copy_task *task);

/* Makes the copy in at most `most_parts` parts. Unlike a task's chunks, each part goes to the same
 * thread in every call, whose cache then still has its rows of the matrix. The caller does the
 * parts that no helper has started. Borrowed cores are left out, since a helper may lose such a
 * core in the middle of a part. */
void copy_workers_run_strided(struct copy_workers *workers, const struct strided_copy *copy,
                              int most_parts);
