/* The threads that copy for one channel. They take chunks from one queue and never wait for each
 * other. Only the thread that holds the channel calls these. The struct starts zeroed. */
#pragma once

#include "client/copy/cores.h"
#include "client/copy/strided.h"
#include "client/copy/task.h"
#include "settings/settings.h"

enum { COPY_WORKERS_QUEUE = 2 * RING_STEPS * TASK_MAX_CHUNKS };

enum helper_state { HELPER_ABSENT, HELPER_AWAKE, HELPER_ASLEEP };

enum part_state { PART_DONE, PART_WAITING, PART_TAKEN };

struct helper {
    CACHE_LINE _Atomic uint32_t state;
    _Atomic enum part_state part; /* of the strided copy: helper i has part i + 1 */
    struct team *team;
};

struct team {
    struct copy_workers *workers;
    _Atomic int size; /* how many may work now */
    int started;      /* at some time */
    bool borrowed;
    cpu_set_t cores;
    struct helper helpers[MAX_THREADS];
};

struct copy_workers {
    CACHE_LINE _Atomic uint64_t head;
    CACHE_LINE _Atomic uint64_t tail;
    CACHE_LINE _Atomic bool
        call_in_progress; /* more work is on its way, so helpers should stay near */
    CACHE_LINE struct strided_copy strided;
    int strided_parts;
    struct team own, borrowed;
    struct copy_task *_Atomic queue[COPY_WORKERS_QUEUE];
};

/* Starts threads as needed; each ends after a second without work. If one cannot be started, the
 * others do its work. */
void copy_workers_resize(struct copy_workers *workers, const struct cores *cores);

/* How many helpers are running at this moment. */
int copy_workers_awake(const struct copy_workers *workers);

/* At most 2 * RING_STEPS tasks may be unfinished. */
void copy_workers_submit(struct copy_workers *workers, struct copy_task *task);

/* Does one chunk on the caller's thread. Returns false if none was waiting. */
bool copy_workers_work(struct copy_workers *workers);

/* Works, and then waits, until the task is done. */
void copy_workers_finish(struct copy_workers *workers, struct copy_task *task);

/* Submits the task and finishes it. */
void copy_workers_run(struct copy_workers *workers, struct copy_task *task);

/* Makes the copy in at most so many parts. Unlike a task's chunks, each part goes to the same
 * thread in every call, whose cache then still has its rows of the matrix. The caller does the
 * parts that no helper has started. Borrowed cores are left out, since one may be taken away in
 * mid-part. */
void copy_workers_run_strided(struct copy_workers *workers, const struct strided_copy *copy,
                              int most_parts);
