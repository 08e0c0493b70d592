/* Exclusive time, as a profiler has it. An account is the total time that has been charged to calls
 * so far. A call is charged its elapsed time, less what the account grew by while it ran, since
 * that went to nested calls and to other threads' calls.
 *
 * There is no lock, and a thread may be preempted between any two steps. So charged_ns is always
 * read before the clock. What is charged between the two readings is then subtracted too, and does
 * not count twice. */
#include "client/report/timer.h"

#include "base/clock.h"
#include "base/sizes.h"
#include "client/report/summary.h"

/* all_calls gives own_ns. `reasons` count only large calls, and give reason_ns. */
static struct time_account {
    _Atomic int64_t charged_ns;
    _Atomic int64_t last_end_ns; /* the latest end of a call that was charged here */
} all_calls, reasons[REASON_COUNT];

/* The address of the thread's outermost running timer, or 0. The stack grows down, so the calls
 * nested in that timer's call have lower addresses. If longjmp has left that call, the next timer
 * at the same or a higher address becomes the outermost. */
static _Thread_local uintptr_t outermost;

bool timer_encloses(const void *address)
{
    return (uintptr_t)address < outermost;
}

static void outermost_enter(const struct timer *timer)
{
    if (!timer_encloses(timer))
        outermost = (uintptr_t)timer;
}

static void outermost_leave(const struct timer *timer)
{
    if (!timer_encloses(timer))
        outermost = 0;
}

void timer_start(struct timer *timer, bool is_large)
{
    outermost_enter(timer);
    timer->charged_ns = all_calls.charged_ns;
    for (enum reason reason = 0; is_large && reason < REASON_COUNT; reason++)
        timer->reasons_charged_ns[reason] = reasons[reason].charged_ns;
    timer->start_ns = clock_now_ns();
}

/* Atomic maximum. Returns the word's earlier value. */
static int64_t atomic_raise(_Atomic int64_t *word, int64_t least)
{
    int64_t known = *word;
    while (known < least && !atomic_compare_exchange_weak(word, &known, least))
        continue;
    return known;
}

/* Charges a call that ran from start_ns to end_ns, and returns the amount. `charged_before_ns` is
 * the account's total at the call's start. */
static int64_t account_charge(struct time_account *account, int64_t charged_before_ns,
                              int64_t start_ns, int64_t end_ns)
{
    int64_t charged_ns = account->charged_ns;
    int64_t last_end_ns = atomic_raise(&account->last_end_ns, end_ns);
    /* Another thread's call may have begun before this one, so its charge can exceed the time for
     * which the two overlapped. But the time since last_end_ns has been charged to nobody, so this
     * call gets at least that. */
    int64_t least_ns = max64(end_ns - max64(start_ns, last_end_ns), 0);
    for (;;) {
        int64_t charge_ns = max64(end_ns - start_ns - (charged_ns - charged_before_ns), least_ns);
        if (!charge_ns || atomic_compare_exchange_strong(&account->charged_ns, &charged_ns,
                                                         charged_ns + charge_ns))
            return charge_ns;
        /* Another call has been charged since charged_ns was read. If it ended after this one, its
         * charge may include least_ns. */
        least_ns = 0;
    }
}

struct times timer_stop(const struct timer *timer, bool is_large, enum reason reason)
{
    int64_t end_ns = clock_now_ns();
    outermost_leave(timer);
    struct times times = {end_ns - timer->start_ns,
                          account_charge(&all_calls, timer->charged_ns, timer->start_ns, end_ns),
                          .end_ns = end_ns};
    /* All reasons for having no GPU share one account, so that their rows add up to the time that
     * had no GPU. */
    enum reason kind = reason_rows[reason].lacks_gpu ? REASON_NO_DEVICE : reason;
    if (is_large && reason) {
        times.reason_ns = account_charge(&reasons[kind], timer->reasons_charged_ns[kind],
                                         timer->start_ns, end_ns);
        /* When calls overlap, an account may miss some of their time, and each account a different
         * part. All calls together took at least as long as those of one reason. So all_calls is
         * raised to that reason's total, and this call is charged the difference. */
        int64_t least_ns = reasons[kind].charged_ns;
        times.own_ns += max64(least_ns - atomic_raise(&all_calls.charged_ns, least_ns), 0);
    }
    return times;
}

void timer_start_sample(struct timer *timer)
{
    outermost_enter(timer);
    timer->charged_ns = all_calls.charged_ns;
    int64_t before_ns = clock_now_ns();
    timer->start_ns = clock_now_ns();
    timer->reading_ns = timer->start_ns - before_ns;
}

struct times timer_stop_sample(const struct timer *timer, int64_t calls, struct timer_mark *mark)
{
    int64_t charged_at_end_ns = all_calls.charged_ns;
    struct times times = {.end_ns = clock_now_ns()};
    outermost_leave(timer);
    if (calls == 1) {
        times.ns = times.end_ns - timer->start_ns;
        times.own_ns = account_charge(&all_calls, timer->charged_ns, timer->start_ns, times.end_ns);
    } else {
        atomic_raise(&all_calls.last_end_ns, times.end_ns);
        /* The sample's time, less a reading of the clock, stands for each of the calls. Together
         * they cannot have taken longer than passed_ns. */
        int64_t passed_ns = times.end_ns - mark->end_ns;
        int64_t each_ns = max64(times.end_ns - timer->start_ns - timer->reading_ns, 1);
        times.ns = min64(each_ns, passed_ns / calls + 1) * calls;
        int64_t charged_ns = all_calls.charged_ns;
        do
            times.own_ns = clamp64(passed_ns - (charged_ns - mark->charged_ns), 0, times.ns);
        while (!atomic_compare_exchange_weak(&all_calls.charged_ns, &charged_ns,
                                             charged_ns + times.own_ns));
    }
    *mark = (struct timer_mark){times.end_ns, charged_at_end_ns + times.own_ns};
    return times;
}

int64_t timer_calendar_ns(int64_t monotonic_ns)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec - (clock_now_ns() - monotonic_ns);
}
