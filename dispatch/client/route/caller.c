/* Computes each routine's threshold in multiply-adds, and from it the gate: the same threshold in
 * terms of m * n * k, which is all that a small call has to compute. */
#include "client/route/caller.h"

#include <pthread.h>

#include "client/report/tally.h"
#include "routines/operations.h"

/* The sizes from which repeatable mode offloads. Its route may not depend on the machine, so these
 * are sizes at which any good GPU wins. */
enum { REPEATABLE_REAL = 512, REPEATABLE_COMPLEX = 320 };

/* With a report, a thread's first so many calls are all timed, and only then does it get counters.
 * So few threads need rows of their own in the counts. */
enum { CALLS_BEFORE_COUNTERS = 256 };

static const gate_table zero_gates;
static gate_table gates[MODE_REPEATABLE + 1];

_Thread_local struct caller caller = {zero_gates, .mode = AUTO, .last_route = AUTO};

static double cube(int64_t edge)
{
    return (double)edge * (double)edge * (double)edge;
}

double caller_threshold(enum mode mode, enum routine routine, enum type type)
{
    const struct operation *row = &operations[routines[routine].op];
    int64_t min_size = settings_get()->min_size[routine][type];
    bool complex = type_is_complex(type);
    if (mode == MODE_GPU)
        return 0;
    if (min_size != AUTO)
        return cube(min_size);
    if (mode == MODE_REPEATABLE)
        return row->fixed_route ? row->repeatable_gate
                                : cube(complex ? REPEATABLE_COMPLEX : REPEATABLE_REAL);
    return row->gate[complex];
}

static void gates_fill(void)
{
    for (enum mode mode = 0; mode <= MODE_REPEATABLE; mode++) {
        for (enum routine routine = 0; routine < ROUTINE_COUNT; routine++) {
            double density = operations[routines[routine].op].density;
            for (enum type type = 0; type < TYPE_COUNT; type++)
                gates[mode][routine][type] =
                    mode == MODE_CPU ? UINT64_MAX
                                     : (uint64_t)(caller_threshold(mode, routine, type) / density);
        }
    }
}

static pthread_key_t thread_end_key;
static _Thread_local struct small_counters *own_counters;
static _Thread_local int calls_without_counters;

/* Detaches the thread from its counters, and returns them, or NULL. */
static struct small_counters *counters_drop(void)
{
    struct small_counters *counters = own_counters;
    caller.gates = zero_gates;
    caller.counters = NULL;
    own_counters = NULL;
    calls_without_counters = 0;
    return counters;
}

static void thread_ends(void *unused)
{
    (void)unused;
    if (own_counters)
        small_counters_give_back(counters_drop());
}

static void caller_forked(void)
{
    small_counters_forked(counters_drop());
}

static bool hooks_are_set;

static void hooks_set(void)
{
    hooks_are_set = pthread_key_create(&thread_end_key, thread_ends) == 0 &&
                    pthread_atfork(NULL, NULL, caller_forked) == 0;
}

/* Returns whether the thread has counters, which it gets after CALLS_BEFORE_COUNTERS calls. */
static bool counters_obtain(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!own_counters && ++calls_without_counters > CALLS_BEFORE_COUNTERS) {
        calls_without_counters = 0;
        pthread_once(&once, hooks_set);
        if (hooks_are_set && pthread_setspecific(thread_end_key, &caller) == 0)
            own_counters = small_counters_take();
    }
    return own_counters != NULL;
}

enum mode caller_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    enum mode mode = caller_mode();
    if (!*settings_get()->report || counters_obtain()) {
        pthread_once(&once, gates_fill);
        caller.passed = tally_thread_counter(mode == MODE_CPU ? REASON_DISABLED : REASON_SMALL);
        caller.counters = own_counters ? own_counters->by_mode[mode == MODE_CPU] : NULL;
        caller.gates = (const uint64_t(*)[TYPE_COUNT])gates[mode];
    }
    return mode;
}
