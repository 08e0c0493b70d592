/* One call on several simulated GPUs. They are slow, so that small calls are worth splitting, and
 * have little memory, so that small calls have several tiles. */
#include <fenv.h>
#include <math.h>
#include <signal.h>

#include "client/plan/remainder.h"
#include "tests/support/fixture.h"

SUITE(split);

#define SLOW "f32=300,f64=300"
#define THREE_GPUS "DEVICE=sim:3 MODE=auto MIN_SIZE=0 MAX_WAIT=never GPU_MEMORY=16M"

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

/* Runs the command. Returns the route that it prints, and then how many GPUs computed part of its
 * call. */
static const char *route_and_gpus(const char *command)
{
    return shell("rm -rf reports; %s && cat reports/* | grep -o 'GPU-0[0-9]' | sort -u | wc -l",
                 command);
}

/* Starts a server on `gpu` that will simulate `fault` at that step, and waits until it has no
 * client. */
static void server_start(int gpu, const char *fault, int step)
{
    shell("BLASMUX_DEVICE=sim:3,%d BLASMUX_SIM=$BLASMUX_SIM,fault=%s@%d blasmux explain dgemm 999",
          gpu, fault, step);
    EVENTUALLY(!strstr(shell("blasmux status --json"), "\"processes\": 1"));
}

static struct spec spec_random_large(const char *routine, unsigned *seed)
{
    struct spec spec = spec_draw(routine, 60, seed);
    spec.m += 200;
    spec.n += 200;
    spec.k += 200;
    return spec;
}

Test(split, every_routine_with_any_flags)
{
    use_simulator(SLOW, THREE_GPUS);
    unsigned seed = 1;
    for (int i = 0; i < LEVEL_3_ROUTINES; i++)
        expect_route(spec_run(spec_random_large(level_3_routines[i], &seed)), "gpu");
    const char *status = shell("blasmux status --json");
    double total = 0;
    double least = INFINITY;
    for (const char *at = status; (at = strstr(at, "\"flops\":")); at++) {
        total += json_number(at, "flops");
        least = fmin(least, json_number(at, "flops"));
    }
    cr_assert(occurrences(status, "\"flops\":") == 3 && least > total / 8, "%s", status);
}

/* The tiles at the edges may be as thin as one element. */
Test(split, shares_are_even_to_within_a_tile)
{
    unsigned seed = 3;
    for (int i = 0; i < 500; i++) {
        struct call call = {OP_GEMM, F64, .trans_a = 'N', .trans_b = 'N', .k = 1};
        struct plan plan = {.call = &call};
        plan.tile_m = 1 + random_below(&seed, 64);
        plan.tile_n = 1 + random_below(&seed, 64);
        call.m = 1 + random_below(&seed, 300);
        call.n = 1 + random_below(&seed, 300);
        int lanes = 1 + (int)random_below(&seed, 8);
        struct remainder remainder;
        int64_t shares[8];
        cr_assert(remainder_open(&remainder, &plan));
        int used = remainder_distribute(&remainder, lanes, shares);
        int64_t down = divide_up(call.m, plan.tile_m);
        cr_assert_eq(used, min64(lanes, down * divide_up(call.n, plan.tile_n)));

        int64_t counted[8] = {0};
        for (int64_t line = 0; line < down * call.n; line++) {
            cr_assert_lt(remainder.states[line], used);
            counted[remainder.states[line]] +=
                min64(plan.tile_m, call.m - line / call.n * plan.tile_m);
        }
        for (int lane = 0; lane < used; lane++) {
            cr_assert(shares[lane] > 0 && shares[lane] == counted[lane], "call %d", i);
            cr_assert_leq(llabs(shares[lane] - call.m * call.n / used), plan.tile_m * plan.tile_n,
                          "call %d", i);
        }
        remainder_close(&remainder);
    }
}

static double gpu_flops(int gpu)
{
    return json_number(shell("blasmux status --json | grep GPU-0%d", gpu), "flops");
}

/* The call's two tiles have 128 columns and one. The GPU with the thin tile finishes long before
 * the other, and must not take over the wide one. */
Test(split, a_gpu_with_a_larger_share_is_not_left_behind)
{
    use_simulator(SLOW, THREE_GPUS " DEVICE=sim:2");
    for (int gpu = 0; gpu < 2; gpu++)
        shell("BLASMUX_DEVICE=sim:2,%d blasmux explain dgemm 999", gpu);
    int calls = 0;
    for (; calls < 20 && (gpu_flops(0) == 0 || gpu_flops(1) == 0); calls++)
        expect_route(spec_run((struct spec){"ztrsm", 512, 129, .side = 'L'}), "gpu");
    /* No column was computed twice, and one GPU had only the thin tiles. */
    const double column_flops = 4.0 * 512 * 512;
    double columns[] = {gpu_flops(0) / column_flops, gpu_flops(1) / column_flops};
    double least = fmin(columns[0], columns[1]);
    cr_assert(columns[0] + columns[1] == 129.0 * calls && least >= 1 && least <= calls,
              "%g and %g columns in %d calls", columns[0], columns[1], calls);
}

Test(split, gpu_mode_splits_from_size_4096)
{
    use_simulator("", "DEVICE=sim:2");
    cr_assert_str_eq(route_and_gpus("calls sgemm 1000"), "gpu\n1\n");
    cr_assert_str_eq(route_and_gpus("calls sgemm 4096"), "gpu\n2\n");
}

Test(split, a_short_call_starts_no_further_server)
{
    use_simulator(SLOW, THREE_GPUS);
    cr_assert_str_eq(route_and_gpus("calls dgemm 40"), "gpu\n1\n");
    cr_assert_eq(occurrences(shell("blasmux status --json"), "\"flops\":"), 1);
}

Test(split, repeatable_bits_do_not_depend_on_the_number_of_gpus)
{
    use_simulator(SLOW, "MODE=repeatable MIN_SIZE=0");
    char alone[64];
    snprintf(alone, sizeof alone, "%s", route_and_gpus("calls --hash dgemm 300"));
    EXPECT_TEXT(alone, "gpu ");
    cr_assert_str_eq(route_and_gpus("BLASMUX_DEVICE=sim:3 calls --hash dgemm 300"), alone);
}

Test(split, other_processes_keep_their_gpus)
{
    use_simulator(SLOW, THREE_GPUS);
    cr_assert_str_eq(route_and_gpus("MPI_LOCALNRANKS=2 calls dgemm 400"), "gpu\n1\n");
    pid_t other = spawn("BLASMUX_REPORT=other calls --hold dgemm 9 >routes");
    EVENTUALLY(strstr(shell("cat routes; true"), "gpu"));
    cr_assert_str_eq(route_and_gpus("calls dgemm 400"), "gpu\n2\n");
    cr_assert_null(strstr(shell("cat reports/*"), "GPU-00"));
    spawned_kill(other);
}

Test(split, exclusive_gpus_are_taken_only_when_shared)
{
    use_simulator(SLOW ",exclusive", THREE_GPUS);
    cr_assert_str_eq(route_and_gpus("calls dgemm 400"), "gpu\n1\n");
    EVENTUALLY(!server_is_running());
    cr_assert_str_eq(route_and_gpus("BLASMUX_EXCLUSIVE=share calls dgemm 400"), "gpu\n3\n");
}

/* Memory is short, so that a GPU's share has many blocks, some committed before the fault. */
Test(split, the_share_of_a_failed_gpu_goes_to_the_others)
{
    static const char *const faults[] = {"kill", "poison", "refuse"};
    static const char *const routines[] = {"dgemm", "dtrsm", "ssyr2k", "dsymm", "sgemmt", "dtrmm"};
    use_simulator(SLOW, THREE_GPUS " GPU_MEMORY=1M PINNED_MEMORY=4M TIMEOUT=never");
    unsigned seed = 2;
    int faults_fired = 0;
    for (int i = 0; i < 18; i++) {
        const char *fault = faults[i / 6];
        server_start(i % 3, fault, 1 + (int)random_below(&seed, 40));
        const char *route = shell("calls %s 420", routines[i % 6]);
        cr_assert_str_eq(route, "gpu\n", "%s in %s", fault, routines[i % 6]);
        faults_fired += occurrences(shell("blasmux status --json"), "\"flops\":") < 3;
        shell("blasmux stop");
    }
    cr_assert_geq(faults_fired, 6);
}

Test(split, the_share_of_a_gpu_that_falls_behind_goes_to_the_others)
{
    use_simulator(SLOW, THREE_GPUS " TIMEOUT=never");
    server_start(1, "stop", 2);
    pid_t server = (pid_t)server_number("pid");
    expect_route(spec_run((struct spec){"dgemm", 400, 400, 400, 2}), "gpu");
    EXPECT_TEXT(shell("grep State /proc/%d/status", server), "stopped");
    expect_route(spec_run((struct spec){"dtrsm", 400, 400}), "gpu");
    kill(server, SIGCONT);
}

Test(split, the_cpu_finishes_when_every_gpu_has_failed)
{
    use_simulator(SLOW, THREE_GPUS " GPU_MEMORY=1M PINNED_MEMORY=4M");
    static const char *const routines[] = {"dgemm", "dtrsm", "dsyr2k"};
    for (int i = 0; i < 3; i++) {
        int untouched = 0;
        int rescued = 0;
        for (int step = 1; rescued < 2; step += 2 + step / 2) {
            server_start(0, "kill", step);
            server_start(1, "kill", 2);
            server_start(2, "kill", 2);
            const char *report = shell("rm -rf reports; BLASMUX_AUTOSTART=off "
                                       "calls %s 420 >/dev/null && blasmux report --json reports",
                                       routines[i]);
            if (report_calls(report, "server_died") == 0)
                break;
            rescued += strstr(report, "\"both\"") != NULL;
            untouched += strstr(report, "\"where\": \"cpu\"") != NULL;
        }
        cr_assert(rescued > 0 && untouched > 0, "%s: %d, %d", routines[i], rescued, untouched);
        shell("blasmux stop");
    }
}

Test(split, an_overflow_in_one_share_is_the_cpus)
{
    use_simulator(SLOW, THREE_GPUS);
    enum { N = 300 };
    static double a[N * N];
    static double b[N * N];
    static double c[N * N];
    for (int i = 0; i < N * N; i++) {
        a[i] = 2;
        b[i] = i == N * N - 1 ? 0x1p1023 : 1;
        c[i] = 5;
    }
    const int n = N;
    feclearexcept(FE_ALL_EXCEPT);
    dgemm_("N", "N", &n, &n, &n, &(double){1}, a, &n, b, &n, &(double){1}, c, &n);
    cr_assert(fetestexcept(FE_OVERFLOW) && !fetestexcept(FE_INVALID));
    expect_route(NULL, "not_finite");
    for (int i = 0; i < N * N; i++)
        cr_assert_eq(c[i], i / N == N - 1 ? INFINITY : 2 * N + 5);
}
