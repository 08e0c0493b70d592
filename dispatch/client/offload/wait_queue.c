/* A ticket lock whose waiters sleep. Ticket t sleeps on futex_words[t % FUTEX_WORDS], so that a
 * thread that leaves wakes only its successor. */
#include "client/offload/wait_queue.h"

#include <limits.h>

#include "base/clock.h"
#include "settings/settings.h"

/* How often a waiter wakes to check whether the thread at the front has stalled. */
#define POLL_NS (50 * MILLISECOND)

enum { FUTEX_WORDS = 256 };

static _Atomic uint32_t next_ticket, front_ticket, heartbeats;
static _Atomic uint32_t futex_words[FUTEX_WORDS];

bool wait_queue_is_empty(void)
{
    return front_ticket == next_ticket;
}

void wait_queue_leave(uint32_t ticket)
{
    /* The compare-and-swap fails if this ticket has been skipped already. */
    uint32_t next = ticket + 1;
    if (!atomic_compare_exchange_strong(&front_ticket, &ticket, next) || next == next_ticket)
        return;
    futex_words[next % FUTEX_WORDS]++;
    futex_wake(&futex_words[next % FUTEX_WORDS], INT_MAX);
}

uint32_t wait_queue_join(void)
{
    uint32_t ticket = next_ticket++;
    _Atomic uint32_t *word = &futex_words[ticket % FUTEX_WORDS];
    struct stopwatch stall = stopwatch_start();
    for (uint32_t last_progress = front_ticket + heartbeats;;) {
        /* Read before front_ticket, which wait_queue_leave writes first, so no wake-up is lost. */
        uint32_t word_seen = *word;
        uint32_t front = front_ticket;
        if ((int32_t)(ticket - front) <= 0)
            return ticket;
        uint32_t progress = front + heartbeats;
        if (progress != last_progress)
            stall = stopwatch_start();
        else if (stopwatch_tick(&stall, clock_now_ns()) > settings_get()->timeout_ns)
            wait_queue_leave(front);
        last_progress = progress;
        futex_wait(word, word_seen, POLL_NS);
    }
}

void wait_queue_heartbeat(void)
{
    heartbeats++;
}

void wait_queue_reset(void)
{
    front_ticket = next_ticket = 0;
}
