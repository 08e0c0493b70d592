/* Monotonic time, and the few ways in which blasmux waits. */
#pragma once

#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
/* Longer than any job, yet safe to add to a clock reading or to multiply by a small factor. */
#define FOREVER (INT64_MAX / 16)

static inline int64_t clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline struct timespec clock_span(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / SECOND, .tv_nsec = ns % SECOND};
}

/* Sleeps. A signal may cut the sleep short, so callers look at the clock again. */
static inline void clock_nap(int64_t ns)
{
    struct timespec span = clock_span(ns);
    nanosleep(&span, NULL);
}

/* A stopwatch that leaves out the time for which this process was itself stopped, by counting at
 * most 100 ms between two ticks. When client and server are suspended and resumed together, neither
 * must conclude that the other has hung. */
struct stopwatch {
    int64_t last_ns, waited_ns;
};

static inline struct stopwatch stopwatch_start(void)
{
    return (struct stopwatch){.last_ns = clock_now_ns()};
}

/* Call at least every 100 ms. Returns the time waited so far. */
static inline int64_t stopwatch_tick(struct stopwatch *stopwatch, int64_t now_ns)
{
    int64_t gap_ns = now_ns - stopwatch->last_ns;
    stopwatch->last_ns = now_ns;
    stopwatch->waited_ns += gap_ns < 100 * MILLISECOND ? gap_ns : 100 * MILLISECOND;
    return stopwatch->waited_ns;
}

/* Sleeps while *word equals `seen`, until a wake, a signal or the timeout. It works between
 * processes. */
static inline void futex_wait(_Atomic uint32_t *word, uint32_t seen, int64_t timeout_ns)
{
    struct timespec span = clock_span(timeout_ns);
    syscall(SYS_futex, word, FUTEX_WAIT, seen, timeout_ns >= FOREVER ? NULL : &span, NULL, 0);
}

static inline void futex_wake(_Atomic uint32_t *word, int count)
{
    syscall(SYS_futex, word, FUTEX_WAKE, count, NULL, NULL, 0);
}

static inline void spin_relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

/* One turn of a spin loop. Once the wait is longer than the shortest offloaded call, it yields the
 * core to any thread that shares it. */
static inline void spin_or_yield(int64_t waited_ns)
{
    if (waited_ns > 20 * MICROSECOND)
        sched_yield();
    else
        spin_relax();
}
