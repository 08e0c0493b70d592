/* The copy workers: the helpers that a bound rank runs on borrowed cores, and tasks that meet
 * NaN. */
#include "client/copy/workers.h"

#include "base/clock.h"
#include "tests/support/fixture.h"

SUITE(copy_workers);

static int lowest_priority_threads(void)
{
    return occurrences(
        shell("awk '/blasmux copy/ && $42 == %d' /proc/%d/task/*/stat", SCHED_IDLE, (int)getpid()),
        "blasmux copy");
}

Test(copy_workers, a_borrowed_helper_stays_awake_during_a_call_but_not_forever)
{
    static struct copy_workers workers = {.call_in_progress = true};
    struct cores cores = {.own = 1, .borrowed = 1};
    sched_getaffinity(0, sizeof cores.borrowable, &cores.borrowable);
    int64_t start_ns = clock_now_ns();
    copy_workers_resize(&workers, &cores);
    while (copy_workers_awake(&workers) && clock_now_ns() - start_ns < 20 * MILLISECOND)
        clock_nap(100 * MICROSECOND);
    cr_assert_geq(clock_now_ns() - start_ns, 20 * MILLISECOND);
    EVENTUALLY(copy_workers_awake(&workers) == 0);
    cr_assert_eq(lowest_priority_threads(), 1);
}

/* The test cannot control whether a core is idle, so it waits for one before each call. */
static bool a_core_is_idle(void)
{
    char text[128] = "";
    FILE *file = fopen("/proc/loadavg", "re");
    cr_assert(file && fgets(text, sizeof text, file));
    fclose(file);
    const char *slash = strchr(text, '/');
    while (slash[-1] != ' ')
        slash--;
    return strtol(slash, NULL, 10) + 1 < sysconf(_SC_NPROCESSORS_ONLN);
}

Test(copy_workers, a_bound_rank_copies_on_idle_cores)
{
    enum { CALLS = 10 };
    use_settings("STREAMS=4");
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (CPU_COUNT(&allowed) < 3)
        cr_skip_test("the rank and the server take every core");
    cpu_set_t one = {{0}};
    CPU_SET((size_t)sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 1500, 1400, 200});
    for (int calls = 0; calls < CALLS && !lowest_priority_threads(); calls++) {
        EVENTUALLY(a_core_is_idle());
        problem_call(&problem);
        expect_route(problem_check(&problem), "gpu");
    }
    cr_assert_gt(lowest_priority_threads(), 0);
    problem_free(&problem);
}

/* The same choice on a made-up machine of 16 cores. With 1000 helpers said to be awake, the real
 * machine's load cannot make the cores seem busy. */
Test(copy_workers, a_bound_rank_borrows_cores_that_no_rank_claims)
{
    cpu_set_t one = {{0}};
    CPU_SET((size_t)sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cpu_set_t machine = one;
    for (size_t core = 0; CPU_COUNT(&machine) < 16; core++)
        CPU_SET(core, &machine);
    struct status_page alone = {.processes = 1};
    struct cores cores = cores_choose(&alone, &machine, 1000, 64);
    cr_assert(cores.own == 1 && cores.borrowed > 0 && CPU_COUNT(&cores.borrowable) == 15);
    struct status_page packed = {.processes = 16};
    cr_assert_eq(cores_choose(&packed, &machine, 1000, 64).borrowed, 0);
}

/* Whether a task stops just before the group of columns that holds a NaN at element `at`. */
static bool task_stops_at(enum copy_task_kind kind, enum type type, int rows, int cols, int64_t at)
{
    static char from[1 << 16];
    static char to[sizeof from];
    int64_t bytes = type_bytes(type);
    memset(from, 0x3c, sizeof from);
    memset(to, 0, sizeof to);
    memset(from + at * bytes, 0xff, (size_t)bytes);
    struct copy_task task = {kind,
                             type,
                             {rows, cols, bytes},
                             {0, 0, rows, cols},
                             to + bytes,
                             from,
                             rows * bytes,
                             rows * bytes,
                             {1, 0},
                             .wants_finite = true};
    cr_assert_eq(copy_task_divide(&task, 1), 1);
    copy_task_work(&task);
    struct block left = copy_task_unwritten(&task, 0);
    const char *first_left = task.to + left.col * rows * bytes;
    return task.has_stopped && left.col == at / rows / 4 * 4 && left.col + left.cols == cols &&
           !*first_left && (!left.col || first_left[-1]);
}

Test(copy_workers, a_task_stops_before_a_nan_wherever_it_lies)
{
    enum { ROWS = 99, COLS = 14 };
    for (enum copy_task_kind kind = TASK_COPY; kind <= TASK_UPDATE; kind++)
        for (enum type type = 0; type < TYPE_COUNT; type++)
            for (int at = 0; at < ROWS * COLS; at++)
                if (!task_stops_at(kind, type, ROWS, COLS, at))
                    cr_assert_fail("kind %d, type %d, element %d", kind, type, at);
}
