/* The router alone. It is told how long each call took, so no test here reads a clock. */
#include "client/route/router.h"
#include "base/clock.h"
#include "tests/support/fixture.h"

TestSuite(router, .timeout = 300);

enum { AGES = 8, SAMPLES = 8, CALLS_BEFORE_THE_SERVER = 50, MOST_CALLS = 20000 };

static struct router router;
static struct conditions conditions = {
    {30, 30, 22, {15000, 15000, 15000, 15000}, 30000}, .cpu_threads = 1, .copy_threads = 1};

/* The times of calls on one side, by age: how long ago the process switched to that side. The first
 * age is 0. */
struct timings {
    int count;
    struct {
        int64_t age_ns;
        int64_t times_ns[SAMPLES];
    } ages[AGES];
};

struct scenario {
    char name[32];
    int order, threads;
    struct timings timings[SIDE_COUNT];
};

struct run_totals {
    int calls, on_gpu;
    double mean_ns;
};

static struct call product_make(enum type type, int64_t m, int64_t n, int64_t k)
{
    return (struct call){OP_GEMM, type,   .trans_a = 'N', .trans_b = 'N',
                         .m = m,  .n = n, .k = k,         .alpha = {1, 0}};
}

static void timings_add(struct timings *timings, int64_t age_ns, int64_t time_ns)
{
    timings->ages[timings->count].age_ns = age_ns;
    for (int i = 0; i < SAMPLES; i++)
        timings->ages[timings->count].times_ns[i] = time_ns;
    timings->count++;
}

static struct scenario scenario_make(int threads, int64_t cpu_ns, int64_t gpu_ns)
{
    struct scenario scenario = {.order = 192, .threads = threads};
    timings_add(&scenario.timings[SIDE_CPU], 0, cpu_ns);
    timings_add(&scenario.timings[SIDE_GPU], 0, gpu_ns);
    return scenario;
}

static int64_t time_sample(const struct timings *timings, int64_t age_ns, unsigned *seed)
{
    int age = timings->count - 1;
    while (timings->ages[age].age_ns > age_ns)
        age--;
    return timings->ages[age].times_ns[random_below(seed, SAMPLES)];
}

/* Returns the mean time of a call in a process that never changes sides. */
static double steady_ns(const struct timings *timings)
{
    double sum_ns = 0;
    for (int i = 0; i < SAMPLES; i++)
        sum_ns += (double)timings->ages[timings->count - 1].times_ns[i];
    return sum_ns / SAMPLES;
}

/* Resets the router to that of a new process, whose calls ran on the CPU while it connected. */
static void process_start(const struct scenario *scenario, unsigned *seed)
{
    struct call call = product_make(F64, scenario->order, scenario->order, scenario->order);
    memset(&router, 0, sizeof router);
    conditions.cpu_threads = conditions.copy_threads = scenario->threads;
    for (int i = 0; i < CALLS_BEFORE_THE_SERVER; i++) {
        struct estimate estimate = router_estimate(&router, &call, &conditions);
        router_learn(&router, &estimate, SIDE_CPU,
                     time_sample(&scenario->timings[SIDE_CPU], SECOND, seed));
    }
}

static struct run_totals scenario_run(const struct scenario *scenario, int64_t duration_ns,
                                      unsigned *seed)
{
    struct call call = product_make(F64, scenario->order, scenario->order, scenario->order);
    struct run_totals totals = {0};
    enum side last = router_estimate(&router, &call, &conditions).class_stats->was_on_gpu;
    int64_t now_ns = 0;
    for (int64_t arrived_ns = -SECOND; now_ns < duration_ns; totals.calls++) {
        struct estimate estimate = router_estimate(&router, &call, &conditions);
        enum side side = router_choose(&estimate) ? SIDE_CPU : SIDE_GPU;
        arrived_ns = side == last ? arrived_ns : now_ns;
        int64_t elapsed_ns = time_sample(&scenario->timings[side], now_ns - arrived_ns, seed);
        router_learn(&router, &estimate, side, elapsed_ns);
        now_ns += elapsed_ns;
        totals.on_gpu += side == SIDE_GPU;
        last = side;
    }
    totals.mean_ns = (double)now_ns / totals.calls;
    return totals;
}

static struct run_totals process_run(const struct scenario *scenario, int64_t duration_ns)
{
    unsigned seed = 1;
    process_start(scenario, &seed);
    return scenario_run(scenario, duration_ns, &seed);
}

static void timings_read(struct timings *timings, char *numbers)
{
    cr_assert_lt(timings->count, AGES);
    timings->ages[timings->count].age_ns = strtoll(numbers, &numbers, 10);
    for (int i = 0; i < SAMPLES; i++)
        timings->ages[timings->count].times_ns[i] = strtoll(numbers, &numbers, 10);
    timings->count++;
}

/* Reads router.txt, which bench/record.py prints. Returns the number of scenarios. */
static int recording_read(struct scenario *scenarios, int most)
{
    FILE *file = fopen(SOURCE_ROOT "/tests/suite/router.txt", "re");
    cr_assert_not_null(file);
    int count = 0;
    for (char line[256]; fgets(line, sizeof line, file);) {
        char *rest = line;
        const char *word = strsep(&rest, " ");
        if (strcmp(word, "scene") == 0) {
            cr_assert_lt(count, most);
            struct scenario *scenario = &scenarios[count++];
            snprintf(scenario->name, sizeof scenario->name, "%s", strsep(&rest, " "));
            scenario->order = (int)strtol(rest, &rest, 10);
            scenario->threads = (int)strtol(rest, NULL, 10);
        } else if (count) {
            timings_read(&scenarios[count - 1].timings[strcmp(word, "gpu") == 0], rest);
        }
    }
    fclose(file);
    return count;
}

Test(router, recorded_timings_get_nine_tenths_of_the_better_side)
{
    static struct scenario scenarios[32];
    int count = recording_read(scenarios, LENGTH(scenarios));
    cr_assert_gt(count, 0);
    for (const struct scenario *scenario = scenarios; scenario < scenarios + count; scenario++) {
        double best_ns = lesser(steady_ns(&scenario->timings[SIDE_CPU]),
                                steady_ns(&scenario->timings[SIDE_GPU]));
        double share = best_ns / process_run(scenario, 20 * SECOND).mean_ns;
        cr_expect_geq(share, 0.9, "%s at %d: %.2f", scenario->name, scenario->order, share);
    }
}

Test(router, a_server_that_is_slow_to_wake_is_not_taken_for_a_slow_gpu)
{
    struct scenario scenario = scenario_make(1, 130000, 280000);
    timings_add(&scenario.timings[SIDE_GPU], 500000, 80000);
    cr_expect_lt(process_run(&scenario, SECOND).mean_ns, 1.05 * 80000);
}

Test(router, spinning_threads_are_not_taken_for_a_slow_gpu)
{
    struct scenario scenario = scenario_make(4, 200000, 240000);
    timings_add(&scenario.timings[SIDE_GPU], 100 * MILLISECOND, 100000);
    cr_expect_lt(process_run(&scenario, 20 * SECOND).mean_ns, 1.1 * 100000);
}

/* The calls before the server started came far apart, so each had to wake the CPU library's
 * threads. The first exploration of the CPU, once the budget has reached the warm-up loss, shows
 * their true speed. */
Test(router, threads_that_were_slow_to_wake_get_their_calls_back_within_seconds)
{
    struct scenario scenario = scenario_make(4, 430000, 200000);
    unsigned seed = 1;
    process_start(&scenario, &seed);
    timings_add(&scenario.timings[SIDE_CPU], 1, 130000);
    scenario_run(&scenario, 3 * SECOND, &seed);
    struct run_totals totals = scenario_run(&scenario, 15 * SECOND, &seed);
    cr_expect_lt(totals.on_gpu, totals.calls / 10, "%d on the GPU", totals.on_gpu);
    cr_expect_lt(totals.mean_ns, 1.05 * 130000);
}

Test(router, trying_a_slower_gpu_costs_about_a_hundredth)
{
    static const int64_t gpu_ns[] = {160000, 400000, 3000000};
    for (int i = 0; i < 6; i++) {
        struct scenario scenario = scenario_make(i % 2 ? 4 : 1, 130000, gpu_ns[i / 2]);
        struct run_totals totals = process_run(&scenario, 30 * SECOND);
        cr_expect(totals.on_gpu > 5 && totals.mean_ns < 1.015 * 130000, "row %d: %d, %.0f ns", i,
                  totals.on_gpu, totals.mean_ns);
    }
}

Test(router, it_follows_a_load_that_comes_and_goes)
{
    for (int threads = 1; threads <= 4; threads *= 4) {
        struct scenario quiet = scenario_make(threads, 200000, 100000);
        struct scenario loaded = scenario_make(threads, 200000, 5000000);
        unsigned seed = 1;
        process_run(&quiet, SECOND);
        cr_expect_lt(scenario_run(&loaded, 5 * SECOND, &seed).mean_ns, 1.03 * 200000);
        scenario_run(&quiet, 10 * SECOND, &seed);
        cr_expect_lt(scenario_run(&quiet, 10 * SECOND, &seed).mean_ns, 1.05 * 100000);
    }
}

Test(router, a_cpu_that_was_crowded_for_a_while_gets_its_calls_back_within_seconds)
{
    struct scenario crowded = scenario_make(4, 6000000, 2500000);
    struct scenario quiet = scenario_make(4, 700000, 2500000);
    unsigned seed = 1;
    process_run(&quiet, SECOND);
    cr_assert_gt(scenario_run(&crowded, 150 * MILLISECOND, &seed).on_gpu, 10);
    scenario_run(&quiet, 6 * SECOND, &seed);
    cr_expect_lt(scenario_run(&quiet, SECOND, &seed).mean_ns, 1.03 * 700000);
}

Test(router, one_stalled_call_does_not_drive_calls_off_the_gpu)
{
    struct scenario scenario = scenario_make(4, 130000, 100000);
    struct scenario stall = scenario_make(4, 130000, 10 * SECOND);
    unsigned seed = 1;
    process_run(&scenario, SECOND);
    cr_assert_eq(scenario_run(&stall, 1, &seed).on_gpu, 1);
    struct run_totals totals = scenario_run(&scenario, SECOND, &seed);
    cr_expect_eq(totals.on_gpu, totals.calls);
}

Test(router, ranks_that_fill_the_cores_leave_a_small_gain_and_seldom_try)
{
    conditions.packed_ranks = 16;
    struct scenario scenario = scenario_make(1, 650000, 350000);
    struct run_totals totals = process_run(&scenario, 10 * SECOND);
    cr_expect(totals.on_gpu > 0 && totals.on_gpu < totals.calls / 100, "%d of %d on the GPU",
              totals.on_gpu, totals.calls);
}

Test(router, ranks_that_fill_the_cores_take_a_large_gain)
{
    conditions.packed_ranks = 16;
    struct scenario scenario = scenario_make(1, 1450000, 600000);
    struct run_totals totals = process_run(&scenario, 10 * SECOND);
    cr_expect_gt(totals.on_gpu, totals.calls * 99 / 100, "%d on the GPU", totals.on_gpu);
}

/* Returns the route of the first call of a shape, in a process without a channel. */
static enum reason first_call_route(enum type type, int64_t m, int64_t n, int64_t k, bool under_run)
{
    struct call call = product_make(type, m, n, k);
    struct estimate estimate = router_estimate(&router, &call, &conditions);
    bool should_start = false;
    cr_assert_eq(router_verdict(&estimate), REASON_NONE);
    return router_choose_cold(&router, &estimate, under_run, &should_start);
}

Test(router, a_first_call_waits_for_the_server_unless_it_would_gain_next_to_nothing)
{
    cr_expect_eq(first_call_route(F64, 500, 500, 500, false), REASON_NONE);
    cr_expect_eq(first_call_route(F64, 200, 200, 200, false), REASON_STARTING);
    cr_expect_eq(first_call_route(F64, 200, 200, 200, true), REASON_NONE);
    conditions.cpu_threads = conditions.copy_threads = 16;
    cr_expect_eq(first_call_route(F64, 1024, 1024, 1024, false), REASON_NONE);
}

/* Sixteen products of the first shape at once occupy the link for as long as the CPU takes. */
Test(router, ranks_that_fill_the_cores_wait_only_for_what_they_gain_together)
{
    conditions.packed_ranks = 16;
    cr_expect_eq(first_call_route(F64, 4000, 4000, 40, true), REASON_SLOWER);
    cr_expect_eq(first_call_route(F64, 700, 700, 700, false), REASON_NONE);
    conditions.packed_ranks = 128; /* at most MOST_RANKS_PER_GPU are taken to share one GPU */
    cr_expect_eq(first_call_route(F64, 700, 700, 700, false), REASON_NONE);
}

/* Returns after how many calls the router asks for a server, if each takes `cpu_ns` on the CPU. */
static int calls_until_starting(int64_t edge, int64_t cpu_ns)
{
    struct call call = product_make(F64, edge, edge, edge);
    struct estimate estimate = router_estimate(&router, &call, &conditions);
    router_learn(&router, &estimate, SIDE_CPU, cpu_ns);
    estimate = router_estimate(&router, &call, &conditions);
    int calls = 0;
    for (bool should_start = false; !should_start && calls < MOST_CALLS; calls++)
        cr_assert_neq(router_choose_cold(&router, &estimate, false, &should_start), REASON_NONE);
    return calls;
}

Test(router, a_lone_process_starts_a_server_once_it_has_missed_ten_milliseconds)
{
    int calls = calls_until_starting(256, 800000);
    cr_expect(calls > 15 && calls < 25, "after %d calls", calls);
}

Test(router, ranks_that_would_queue_for_the_link_start_one_only_in_a_long_job)
{
    conditions.packed_ranks = 16;
    int calls = calls_until_starting(256, 1000000);
    cr_expect(calls > 400 && calls < 800, "after %d calls", calls);
}

static bool rule_offloads(enum op op, enum type type, int64_t order, const struct gpu *gpu,
                          int threads, int ranks)
{
    struct call call = {op,         type,       .uplo = 'L', .trans_a = 'N', .trans_b = 'N',
                        .job = 'V', .m = order, .n = order,  .k = order};
    struct conditions nominal = conditions_nominal(gpu, threads, ranks, NULL);
    struct estimate estimate = estimate_make(&call, &nominal);
    return router_rule(&estimate) == REASON_NONE;
}

Test(router, the_rule_weighs_the_threads_the_ranks_and_the_model)
{
    const struct gpu h100 = {.single_flops = 25000, .double_flops = 25000};
    const struct gpu geforce = {.single_flops = 9000, .double_flops = 280};
    cr_expect(rule_offloads(OP_HEGVD, C64, 900, &h100, 1, 16));
    cr_expect(rule_offloads(OP_HEGVD, C64, 500, &h100, 1, 16));
    cr_expect(!rule_offloads(OP_HEEVD, F64, 200, &h100, 1, 1));
    cr_expect(rule_offloads(OP_HEEVD, F64, 600, &h100, 1, 1));
    cr_expect(!rule_offloads(OP_HEEVD, F64, 600, &h100, 1, 16));
    cr_expect(rule_offloads(OP_GEEV, F64, 400, &h100, 1, 1));
    cr_expect(!rule_offloads(OP_GEEV, F64, 400, &h100, 16, 1));
    cr_expect(rule_offloads(OP_GEMM, F64, 4000, &h100, 16, 1));
    cr_expect(!rule_offloads(OP_GEMM, F64, 4000, &geforce, 16, 1));
    cr_expect(rule_offloads(OP_GEMM, F32, 4000, &geforce, 16, 1));
    cr_expect(!rule_offloads(OP_HEEVD, F64, 4000, &geforce, 16, 1));
}

static bool sixteen_ranks_offload(char job, char range, int64_t wanted)
{
    const struct gpu h100 = {.single_flops = 25344, .double_flops = 25344};
    struct call call = {OP_HEEVX,       F64,      .uplo = 'L', .job = job,
                        .range = range, .m = 900, .n = wanted};
    call_complete_dimensions(&call);
    struct conditions nominal = conditions_nominal(&h100, 1, 16, NULL);
    struct estimate estimate = estimate_make(&call, &nominal);
    return router_rule(&estimate) == REASON_NONE;
}

/* The GPU computes all vectors, and the CPU only those that are asked for. */
Test(router, the_rule_weighs_how_many_vectors_are_wanted)
{
    cr_expect(sixteen_ranks_offload('V', 'A', 900));
    cr_expect(sixteen_ranks_offload('V', 'I', 800));
    cr_expect(!sixteen_ranks_offload('V', 'I', 10));
    cr_expect(!sixteen_ranks_offload('N', 'A', 900));
    /* A count and the call that follows it must agree. */
    cr_expect(sixteen_ranks_offload('V', 'V', 900) && sixteen_ranks_offload('N', 'V', 900));
}
