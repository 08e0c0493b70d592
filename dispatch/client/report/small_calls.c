/* Samples the times of small calls. The number of untimed calls between two samples follows from
 * the row's mean time. Taking it from the last sample's time would give short calls too much
 * weight. */
#include "client/report/small_calls.h"

#include <pthread.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "client/report/counts_file.h"
#include "client/report/rows.h"
#include "routines/operands.h"

/* One call is timed for about this much time in calls, which keeps the cost below half a percent.
 */
#define SAMPLED_NS (100 * MICROSECOND)
/* No call is taken to be shorter, whatever a coarse clock says. */
#define SHORTEST_CALL_NS 10

static struct small_counters *free_list;
static pthread_mutex_t free_list_lock = PTHREAD_MUTEX_INITIALIZER;

struct small_counters *small_counters_take(void)
{
    pthread_mutex_lock(&free_list_lock);
    struct small_counters *counters = free_list;
    free_list = counters ? counters->next_free : NULL;
    pthread_mutex_unlock(&free_list_lock);
    if (!counters)
        counters = mmap(NULL, sizeof *counters, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                        -1, 0);
    return counters == MAP_FAILED ? NULL : counters;
}

void small_counters_give_back(struct small_counters *counters)
{
    pthread_mutex_lock(&free_list_lock);
    counters->next_free = free_list;
    free_list = counters;
    pthread_mutex_unlock(&free_list_lock);
}

void small_counters_forked(struct small_counters *counters)
{
    if (counters)
        munmap(counters, sizeof *counters);
    free_list = NULL;
    free_list_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

bool small_counter_sample(struct small_counter *counter, const struct call *call,
                          enum reason reason)
{
    if (!counter->row && !(counter->row = rows_make_own(call, reason)))
        return false;
    double multiply_adds = rows_multiply_adds(call);
    largest_note_call(&counter->row->largest, call, multiply_adds);
    /* flops and bytes are whole numbers, so that adding them raises no inexact flag in the program.
     */
    bool has_work = multiply_adds > 0;
    counter->flops = has_work ? (double)(int64_t)(call_flops(call) + 0.5) : 0;
    counter->bytes = has_work ? call_total_bytes(call) : 0;
    small_counter_add(counter);
    return true;
}

void small_counter_time(struct small_counter *counter, const struct timer *timer)
{
    struct counts_row *row = counter->row;
    struct times times =
        timer_stop_sample(timer, row->calls - counter->timed_calls, &counter->mark);
    counter->timed_calls = row->calls;
    OWN_ADD(row->ns, times.ns);
    OWN_ADD(row->own_ns, times.own_ns);
    int64_t interval = SAMPLED_NS / max64(row->ns / row->calls, SHORTEST_CALL_NS);
    /* The gap is random, from 0 to twice `interval`. With a fixed gap, a loop over a few shapes
     * might always be sampled at the same one. The clock's reading, hashed, is the random number.
     */
    uint64_t random = (uint64_t)times.end_ns * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    counter->untimed = (int64_t)(random % (uint64_t)(2 * interval + 1));
    counts_file_note_call(timer->start_ns, times.end_ns);
}
