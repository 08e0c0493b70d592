/* An account holds the time that has been given to calls. A call gets its elapsed time, less what
 * the account gave to others meanwhile.
 *
 * There is no lock, and a thread may lose its core between any two steps. So an account is always
 * read before the clock: what it gave in between is then taken off, and does not count twice. */
#include "client/report/timer.h"

#include "base/clock.h"
#include "base/sizes.h"
#include "client/report/summary.h"

static struct account {
    _Atomic int64_t given_ns;
    _Atomic int64_t last_end_ns;
} all_calls, reasons[REASON_COUNT];

/* The address of the thread's outermost running timer, or 0. The stack grows down, so the calls
 * inside it have lower addresses. If longjmp has left that call, the next timer that is not below
 * it takes its place. */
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
    timer->given_ns = all_calls.given_ns;
    for (enum reason reason = 0; is_large && reason < REASON_COUNT; reason++)
        timer->reasons_ns[reason] = reasons[reason].given_ns;
    timer->start_ns = clock_now_ns();
}

/* Atomic maximum. Returns the word's earlier value. */
static int64_t word_raise(_Atomic int64_t *word, int64_t least)
{
    int64_t known = *word;
    while (known < least && !atomic_compare_exchange_weak(word, &known, least))
        continue;
    return known;
}

static int64_t account_draw(struct account *account, int64_t given_before_ns, int64_t start_ns,
                            int64_t end_ns)
{
    int64_t given_ns = account->given_ns;
    int64_t last_end_ns = word_raise(&account->last_end_ns, end_ns);
    /* Another thread's call may have begun before this one, and been given more than they shared.
     * The time since the last call ended is this one's in any case. */
    int64_t least_ns = max64(end_ns - max64(start_ns, last_end_ns), 0);
    for (;;) {
        int64_t drawn_ns = max64(end_ns - start_ns - (given_ns - given_before_ns), least_ns);
        if (!drawn_ns ||
            atomic_compare_exchange_strong(&account->given_ns, &given_ns, given_ns + drawn_ns))
            return drawn_ns;
        /* Another call has drawn first. If it ended after this one, it may have that time now. */
        least_ns = 0;
    }
}

struct times timer_stop(const struct timer *timer, bool is_large, enum reason reason)
{
    int64_t end_ns = clock_now_ns();
    outermost_leave(timer);
    struct times times = {end_ns - timer->start_ns,
                          account_draw(&all_calls, timer->given_ns, timer->start_ns, end_ns),
                          .end_ns = end_ns};
    /* These share an account, so that their rows add up to the time that had no GPU. */
    enum reason kind = summary_reason_lacks_gpu(reason) ? REASON_NO_DEVICE : reason;
    if (is_large && reason) {
        times.reason_ns =
            account_draw(&reasons[kind], timer->reasons_ns[kind], timer->start_ns, end_ns);
        /* Where calls overlap, an account may miss some of their time, and not the same in each.
         * All calls together took at least as long as those of one reason. */
        int64_t least_ns = reasons[kind].given_ns;
        times.own_ns += max64(least_ns - word_raise(&all_calls.given_ns, least_ns), 0);
    }
    return times;
}

void timer_start_sample(struct timer *timer)
{
    outermost_enter(timer);
    timer->given_ns = all_calls.given_ns;
    int64_t before_ns = clock_now_ns();
    timer->start_ns = clock_now_ns();
    timer->reading_ns = timer->start_ns - before_ns;
}

struct times timer_stop_sample(const struct timer *timer, int64_t calls, struct timer_mark *mark)
{
    int64_t given_at_end_ns = all_calls.given_ns;
    struct times times = {.end_ns = clock_now_ns()};
    outermost_leave(timer);
    if (calls == 1) {
        times.ns = times.end_ns - timer->start_ns;
        times.own_ns = account_draw(&all_calls, timer->given_ns, timer->start_ns, times.end_ns);
    } else {
        word_raise(&all_calls.last_end_ns, times.end_ns);
        int64_t passed_ns = times.end_ns - mark->end_ns;
        int64_t each_ns = max64(times.end_ns - timer->start_ns - timer->reading_ns, 1);
        times.ns = min64(each_ns, passed_ns / calls + 1) * calls;
        int64_t given_ns = all_calls.given_ns;
        do
            times.own_ns = clamp64(passed_ns - (given_ns - mark->given_ns), 0, times.ns);
        while (
            !atomic_compare_exchange_weak(&all_calls.given_ns, &given_ns, given_ns + times.own_ns));
    }
    *mark = (struct timer_mark){times.end_ns, given_at_end_ns + times.own_ns};
    return times;
}

int64_t timer_calendar_ns(int64_t monotonic_ns)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec - (clock_now_ns() - monotonic_ns);
}
